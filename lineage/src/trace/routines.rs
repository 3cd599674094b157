//! Routines. A body is traced where it is defined, with parameters that have no source, and again
//! for each call that gives it one.

use std::mem::{replace, take};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Columns, Field};
use super::graph::NodeId;
use super::procedural::Variable;
use super::scope::{Binding, Scope};
use super::tables::Place;
use crate::DdlChange;
use crate::name::Name;
use crate::syntax::tree::*;

const MAX_CALL_DEPTH: usize = 24;
/// The most routines of one name that a call is taken to mean.
const MAX_OVERLOADS: usize = 8;

#[derive(Default)]
pub struct Calls {
    by_name: FxHashMap<Name, Vec<RoutineId>>,
    /// Those that are being traced, outermost first, with what each has returned so far.
    pub active: Vec<(RoutineId, Vec<Variable>)>,
    /// What each gives when no argument has a source.
    plain: FxHashMap<RoutineId, Outcome>,
    /// The table of the trigger that is being traced, and the names of its row.
    trigger: Option<(Place, Vec<Name>)>,
    /// The functions that need a trigger, where each is defined, and those that have had one.
    awaiting_trigger: Vec<(RoutineId, Position)>,
    triggered: FxHashSet<RoutineId>,
}

#[derive(Clone)]
struct Outcome {
    result: Variable,
    /// Each parameter's value at the end.
    parameters: Vec<Option<Variable>>,
}

impl Calls {
    pub fn new(routines: &[Routine]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (id, routine) in routines.iter().enumerate() {
            by_name.entry(routine.name[routine.name.len() - 1].clone()).or_default().push(id);
        }
        Self { by_name, ..Self::default() }
    }
}

impl<'a> Tracer<'a> {
    fn routine(&self, id: RoutineId) -> &'a Routine {
        &self.script.shared.routines[id]
    }

    pub fn current_routine(&self) -> Option<&'a Routine> {
        self.calls.active.last().map(|(id, _)| self.routine(*id))
    }

    /// Defining a routine runs nothing, so its temporary tables end with it, and so does its DDL,
    /// except that which gives the tables that it makes.
    pub fn define_routine(&mut self, id: RoutineId) {
        if self.routine(id).needs_trigger {
            self.calls.awaiting_trigger.push((id, self.at));
        }
        self.graph.spend(self.temporaries.len() + self.tables.len() / 8);
        let (temporaries, tables) = (self.temporaries.clone(), self.tables.clone());
        let (mark, known) = (self.variables.mark(), self.report.analysis.ddl.len());
        // The trigger that calls such a function will say what `NEW.*` covers.
        let was_quiet = replace(
            &mut self.report.ignores_unknown_stars,
            self.script.shared.routines[id].needs_trigger,
        );
        self.run(id, Vec::new());
        self.report.ignores_unknown_stars = was_quiet;
        self.variables.undo(mark);
        self.temporaries = temporaries;
        let mut steps = self.report.analysis.ddl.split_off(known);
        let made = steps.iter().filter(|step| matches!(step.change, DdlChange::Create(_)));
        let made: FxHashSet<_> = made.map(|step| step.table.clone()).collect();
        if steps.iter().any(|step| !made.contains(&step.table)) {
            steps.retain(|step| made.contains(&step.table));
            let paths = self.script.tables();
            // A call is to do what has been taken back here.
            self.graph.spend(self.report.ddl_lines.len());
            self.report.ddl_lines.retain(|(table, ..)| made.contains(&paths[*table]));
            self.calls.plain.clear();
            self.tables.retain(|table, _| made.contains(&paths[*table]));
            self.tables
                .extend(tables.into_iter().filter(|(table, _)| !made.contains(&paths[*table])));
        }
        self.report.analysis.ddl.extend(steps);
    }

    pub fn report_functions_without_triggers(&mut self) {
        for (id, at) in take(&mut self.calls.awaiting_trigger) {
            if !self.calls.triggered.contains(&id) && self.report.uses_trigger_rows.contains(&id) {
                let message =
                    "no trigger here calls this function, so the table of NEW and OLD is unknown";
                self.diagnose(DiagnosticKind::Unresolved, at, message.into());
            }
        }
    }

    fn meant_by(&mut self, call: &Call) -> Vec<RoutineId> {
        let alike =
            self.calls.by_name.get(&call.name[call.name.len() - 1]).map_or(&[][..], Vec::as_slice);
        self.graph.spend(alike.len());
        let routines = &self.script.shared.routines;
        let named = alike
            .iter()
            .rev()
            .copied()
            .filter(|id| is_same_routine(&routines[*id].name, &call.name));
        let rank = |id: &RoutineId| {
            let (routine, count) = (&routines[*id], call.arguments.len());
            let is_neighbour = self.current_routine().is_some_and(|caller| {
                caller.name.split_last().map(|(_, own)| own)
                    == routine.name.split_last().map(|(_, own)| own)
            });
            // A prepared statement's name is reused, and means the last one before the call.
            let is_prepared = routine.name[0].text().contains(' ');
            let place = routine
                .body
                .first()
                .map(|first| first.at.line)
                .filter(|line| is_prepared && *line <= call.at.line);
            (
                !routine.is_supplied,
                is_neighbour,
                routine.parameters.len() >= count,
                routine.parameters.len() == count,
                place,
            )
        };
        named.max_set_by_key(rank).into_iter().take(MAX_OVERLOADS).collect()
    }

    /// Each parameter's argument, in order, and then the arguments that no parameter names.
    pub fn bind(
        &mut self,
        parameters: &[Parameter],
        arguments: &'a [(Option<Name>, Expr)],
        scope: Option<&Scope>,
    ) -> Vec<Option<Variable>> {
        self.graph.spend(parameters.len() * (1 + arguments.len()));
        let mut bound = vec![None; parameters.len().max(arguments.len())];
        for (index, (name, argument)) in arguments.iter().enumerate() {
            let mut value = match scope {
                Some(scope) => {
                    let (value, rows) =
                        (self.step(None, argument, scope), self.graph.open_merge(""));
                    self.variable(value, rows)
                }
                None => self.evaluate(None, argument),
            };
            let place = place_of(parameters, name.as_ref(), index);
            if parameters.get(place).is_some_and(|parameter| parameter.renames_fields) {
                value.value = self.without_fields(value.value);
            }
            bound[place] = Some(value);
        }
        bound
    }

    /// The result of a call, and the values of its arguments. `scope` is that of a query around it.
    pub fn call(&mut self, call: &'a Call, scope: Option<&Scope>) -> (Variable, Vec<NodeId>) {
        let (mut results, mut inputs, meant) = (Vec::new(), Vec::new(), self.meant_by(call));
        if meant.is_empty() {
            let name = call.name.iter().join(".");
            let message = format!(
                "`{name}` has no definition here, so what it reads and writes is not traced"
            );
            self.diagnose(DiagnosticKind::Unsupported, call.at, message);
            inputs.extend(
                self.bind(&[], &call.arguments, scope).into_iter().flatten().map(|one| one.value),
            );
            results.push(self.empty_variable());
        }
        for id in meant {
            let parameters = &self.routine(id).parameters;
            let arguments = self.bind(parameters, &call.arguments, scope);
            inputs.extend(arguments.iter().flatten().map(|argument| argument.value));
            let was_repeat = replace(&mut self.is_repeat, true);
            let mut outcome = self.run(id, arguments);
            if self.routine(id).renames_fields {
                outcome.result.value = self.without_fields(outcome.result.value);
            }
            self.is_repeat = was_repeat;
            for (index, (name, argument)) in call.arguments.iter().enumerate() {
                let place = place_of(parameters, name.as_ref(), index);
                if parameters.get(place).is_some_and(|parameter| parameter.is_output)
                    && let (Some(variable), Some(value)) =
                        (argument.variable(), &outcome.parameters[place])
                    && scope.is_none()
                {
                    self.assign(&[variable.clone().into()], value);
                }
            }
            results.push(outcome.result);
        }
        (self.any_of(&results), inputs)
    }

    /// The rows of a function in a `FROM` clause.
    pub fn call_as_table(&mut self, call: &'a Call, siblings: &Scope) -> Binding {
        let (result, _) = self.call(call, Some(siblings));
        let name = call.name[call.name.len() - 1].clone();
        let columns = self.fields_of(result.value).unwrap_or_else(|| {
            Columns::with_fallback(
                vec![Field::named(name.clone(), result.value)],
                Some(result.value),
            )
        });
        Binding { own_name: Some(name), ..Binding::new(None, columns, result.rows) }
    }

    fn run(&mut self, id: RoutineId, mut arguments: Vec<Option<Variable>>) -> Outcome {
        let routine = self.routine(id);
        arguments.resize(arguments.len().max(routine.parameters.len()), None);
        let shared = self.shared_variables(routine);
        let given = arguments.iter().flatten().chain(shared.iter().map(|(_, one)| one));
        let given = self.graph.merge("", given.flat_map(|one| [one.value, one.rows]).collect());
        let is_plain = self.temporaries.is_empty() && self.graph.sources(given).is_empty();
        if let Some(outcome) = self.calls.plain.get(&id).filter(|_| is_plain) {
            return outcome.clone();
        }
        if self.calls.active.len() == MAX_CALL_DEPTH {
            let message = format!("calls that nest more than {MAX_CALL_DEPTH} deep are not traced");
            self.diagnose(DiagnosticKind::Unsupported, self.at, message);
        }
        if self.calls.active.len() == MAX_CALL_DEPTH
            || self.calls.active.iter().any(|(other, _)| *other == id)
            || !self.graph.spend(64)
        {
            let values =
                self.graph.merge("", arguments.iter().flatten().map(|one| one.value).collect());
            return Outcome {
                result: Variable { value: values, ..self.empty_variable() },
                parameters: arguments,
            };
        }

        let caller = (
            take(&mut self.variables),
            take(&mut self.ctes),
            take(&mut self.holes),
            take(&mut self.cursors),
        );
        let (at, rows, frame) = (self.at, take(&mut self.rows), take(&mut self.last_frame));
        self.cursors.extend(
            routine.outer.iter().filter_map(|name| Some((name.clone(), *caller.3.get(name)?))),
        );
        shared.into_iter().for_each(|(name, variable)| self.variables.set(name, variable));
        let outer_trigger = self.calls.trigger.clone();
        self.enter(routine, arguments);
        self.calls.triggered.extend(self.calls.trigger.as_ref().map(|_| id));
        let mark = self.variables.mark();
        self.calls.active.push((id, Vec::new()));
        self.statements(&routine.body);
        let outcome = self.outcome(routine);
        let mut assigned = self.variables.undo_to_last(mark);
        (self.variables, self.ctes, self.holes, self.cursors) = caller;
        (self.at, self.rows, self.last_frame, self.calls.trigger) =
            (at, rows, frame, outer_trigger);

        assigned.retain(|(name, _)| {
            self.is_shared(routine, name) && routine.parameters.iter().all(|own| own.name != *name)
        });
        self.graph.spend(assigned.len() * routine.outer.len() / 8);
        if is_plain && assigned.is_empty() && self.temporaries.is_empty() {
            self.calls.plain.insert(id, outcome.clone());
        }
        assigned.into_iter().for_each(|(name, variable)| self.variables.set(name, variable));
        outcome
    }

    /// Whether a routine and its caller mean the same variable by `name`.
    fn is_shared(&self, routine: &Routine, name: &Name) -> bool {
        self.dialect == SqlDialect::Mysql && name.text().starts_with('@')
            || routine.outer.contains(name)
    }

    fn shared_variables(&mut self, routine: &Routine) -> Vec<(Name, Variable)> {
        self.graph.spend(self.variables.names().len() + 8 * routine.outer.len());
        let is_mysql = self.dialect == SqlDialect::Mysql;
        let session =
            self.variables.names().filter(|name| is_mysql && name.text().starts_with('@'));
        let rows =
            self.calls.trigger.iter().filter(|_| routine.needs_trigger).flat_map(|(_, rows)| rows);
        let names = session.chain(rows).chain(&routine.outer).cloned().collect_vec();
        let empty = self.empty_variable();
        names
            .into_iter()
            .map(|name| (name.clone(), self.variables.get(&name).unwrap_or(&empty).clone()))
            .collect()
    }

    fn enter(&mut self, routine: &'a Routine, arguments: Vec<Option<Variable>>) {
        for (index, argument) in arguments.into_iter().enumerate() {
            let parameter = routine.parameters.get(index);
            let is_set = parameter.is_none_or(|parameter| parameter.is_input);
            let variable = Variable {
                is_set,
                ..argument.filter(|_| is_set).unwrap_or_else(|| self.empty_variable())
            };
            self.variables.set(
                Name::new(&(index + 1).to_string()),
                Variable { is_bare: false, ..variable.clone() },
            );
            if let Some(parameter) = parameter {
                // In the body of a Snowflake function, a parameter needs no colon.
                self.variables.set(
                    parameter.name.clone(),
                    Variable { is_bare: variable.is_bare || routine.is_function, ..variable },
                );
            }
        }
        if let Some(Trigger { table, rows, tables }) = &routine.trigger {
            let place = self.place_of(table);
            let relation = self.read(&place);
            let row = self.row_of(&relation);
            rows.iter().for_each(|name| {
                self.variables.set(name.clone(), Variable { is_bare: false, ..row.clone() })
            });
            self.trigger_tables =
                tables.iter().map(|name| (name.clone(), relation.clone())).collect();
            self.calls.trigger = Some((place, rows.clone()));
        }
    }

    /// Ends the routine that is being traced.
    fn outcome(&mut self, routine: &Routine) -> Outcome {
        if self.calls.active.last().is_some_and(|(_, returned)| returned.is_empty()) {
            self.give_back(None);
        }
        if routine.trigger.is_some() {
            self.trigger_tables.clear();
        }
        let (_, returned) = self.calls.active.pop().expect("a routine is being traced");
        let result =
            if returned.is_empty() { self.empty_variable() } else { self.any_of(&returned) };
        let parameters =
            routine.parameters.iter().map(|own| self.variables.get(&own.name).cloned());
        Outcome { result, parameters: parameters.collect() }
    }

    /// Adds to what the routine returns. With no value, that is the row of its output variables.
    pub fn give_back(&mut self, value: Option<Variable>) {
        let Some(routine) = self.current_routine() else { return };
        let outputs = routine
            .parameters
            .iter()
            .filter(|own| own.is_output && self.dialect != SqlDialect::Oracle);
        let names = outputs.map(|own| &own.name).chain(&routine.columns).collect_vec();
        let (nodes, rows) = match value {
            Some(value) => match self.fields_of(value.value).filter(|_| !names.is_empty()) {
                Some(columns) => (self.place(names.len(), &columns), value.rows),
                None => {
                    return self
                        .calls
                        .active
                        .last_mut()
                        .into_iter()
                        .for_each(|(_, all)| all.push(value.clone()));
                }
            },
            None if names.is_empty() => return,
            None => {
                let start = self.rows.len();
                (names.iter().map(|name| self.read_variable(name)).collect(), self.take_rows(start))
            }
        };
        let nothing = self.graph.open_merge("");
        let fields = names
            .into_iter()
            .zip(nodes)
            .map(|(name, node)| Field::named(name.clone(), node.unwrap_or(nothing)));
        let row = self.graph.add_struct(Columns::new(fields.collect()));
        let row = self.variable(row, rows);
        self.calls.active.last_mut().into_iter().for_each(|(_, all)| all.push(row.clone()));
    }

    /// Setting `NEW.column` writes that column of the trigger's table.
    pub fn write_trigger_row(&mut self, row: &Name, column: &Name, value: NodeId, rows: NodeId) {
        if let Some((place, _)) =
            self.calls.trigger.clone().filter(|(_, names)| names.contains(row))
        {
            let column = self
                .target_column(&place, &Ident { name: column.clone(), quoted: false, at: self.at });
            self.store(&place, vec![(column, value)], rows, false);
        }
    }
}

fn place_of(parameters: &[Parameter], name: Option<&Name>, index: usize) -> usize {
    name.and_then(|name| parameters.iter().position(|own| own.name == *name)).unwrap_or(index)
}
