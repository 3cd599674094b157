//! Why it can't be told whether a consumer would fail.

use veinway_lineage::TableColumn;
use veinway_model::{CasePolicy, Diagnostic, DiagnosticKind, Path};

use super::{
    consumers::Role,
    hearing::{Hearing, Reason},
    mentions::may_expand_to,
    tables::Outlook,
};

fn is_unread(fault: &Diagnostic) -> bool {
    matches!(fault.kind, DiagnosticKind::Syntax | DiagnosticKind::Unsupported)
}

/// Whether `name` is `table` with a catalog or database before it that the catalog does not record.
fn extends(name: &Path, table: &Path) -> bool {
    let case = CasePolicy::Insensitive;
    let is_in_main = matches!(name.parts(), [schema, _] if case.same(schema, "main"));
    name.ends_with(table, case) || is_in_main && case.same(name.name(), table.name())
}

impl Hearing<'_> {
    pub fn doubts(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        if self.consumer.is_proposed {
            reasons.extend(self.faults_in_new_sql());
        } else {
            let suspects = self.consumer.suspects.iter().map(|key| &self.tables[key]);
            for table in suspects.filter(|table| table.is_altered() && table.now.exists()) {
                reasons.extend(self.unread_use_of(table));
                reasons.extend(self.unclear_name_for(table));
                reasons.extend(self.skimmed_use_of(table));
            }
            reasons.extend(self.unknown_columns());
            reasons.extend(self.aliases_for_lost_columns());
            reasons.extend(self.writes_to_other_partitions());
            reasons.extend(self.other_widths());
        }
        reasons.extend(self.variable_sql());
        reasons.extend(self.loads_by_position());
        reasons.extend(self.required_columns());
        reasons.extend(self.writes_to_views());
        reasons
    }

    fn faults_in_new_sql(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for (name, table) in self.used() {
            let text = match self.consumer.names.ambiguous.get(name) {
                Some(message) => format!("has an ambiguous name: {message}"),
                None if table.then.exists() => continue,
                None => format!("{} `{name}`, which the catalog does not have", self.verb(name)),
            };
            reasons.push(Reason::new(text, None).at(self.consumer.script.line_of(name)));
        }
        for fault in &self.after.diagnostics {
            let lead =
                if is_unread(fault) { "cannot all be read" } else { "cannot all be resolved" };
            reasons.push(Reason::new(format!("{lead}: {}", fault.message), None).at(fault.line));
        }
        for TableColumn { table: name, column } in &self.after.references {
            let table = self.table(name);
            let is_unseen = table.then.exists() && table.then.column(column).is_none();
            if is_unseen && !table.then.is_complete && !self.created.contains(name) {
                let text = format!("uses {}, which is not known to exist", table.quoted(column));
                reasons.push(Reason::new(text, None));
            }
        }
        reasons
    }

    fn unread_use_of(&self, table: &Outlook) -> Option<Reason> {
        let is_itself = matches!(self.consumer.role, Role::View { key, .. } if key == table.key);
        let unknown_sql = self.consumer.script.unknown_sql_line();
        let is_unread = |fault: &&Diagnostic| {
            is_unread(fault) || unknown_sql.is_some() && fault.line == unknown_sql
        };
        let fault = self.after.diagnostics.iter().find(|fault| is_unread(fault) && !is_itself)?;
        let text = format!("may use `{}`, but cannot all be read: {}", table.name, fault.message);
        Some(Reason::new(text, Some(table)).at(fault.line))
    }

    /// A name that fits several tables, holds a variable or has a longer prefix may mean this one.
    fn unclear_name_for(&self, table: &Outlook) -> Option<Reason> {
        let (name, _) = self.used().find(|(name, bound)| {
            let is_ambiguous = self.consumer.names.ambiguous.contains_key(*name)
                && table.name.ends_with(name, CasePolicy::Insensitive);
            let is_longer = !bound.now.is_complete && extends(name, table.name);
            bound.key != table.key && (is_ambiguous || is_longer || may_expand_to(name, table.name))
        })?;
        let text =
            format!("{} `{name}`, which may or may not be `{}`", self.verb(name), table.name);
        Some(Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)))
    }

    /// A step that moves no data is not resolved, so a word in it may or may not be this table.
    fn skimmed_use_of(&self, table: &Outlook) -> Option<Reason> {
        let mut names = self.consumer.names.keys.iter();
        if names.any(|(name, key)| *key == table.key && self.created.contains(name)) {
            return None;
        }
        let case = CasePolicy::Insensitive;
        let is_table =
            |word: &Path| table.name.ends_with(word, case) || word.ends_with(table.name, case);
        let lost_column = |word: &Path| {
            Some(format!("{}, which {}", table.quoted(word.name()), table.loss_of(word.name())?))
        };
        self.consumer.script.omissions().iter().find_map(|step| {
            let is_about_it = match step.table.as_ref().map(|name| (name, self.table(name))) {
                Some((_, own)) if own.key == table.key => true,
                // The word is then its own table's name, which has been resolved.
                Some((name, _)) if case.same(name.name(), table.name.name()) => false,
                _ => step.words.iter().any(is_table),
            };
            let lost = match table.loss() {
                _ if !is_about_it => return None,
                Some(loss) => format!("`{}`, which {loss}", table.name),
                None => step.words.iter().find_map(lost_column)?,
            };
            let text = format!("may need {lost}, for `{}`", step.text);
            Some(Reason::new(text, Some(table)).at(step.line))
        })
    }

    /// Whether a `*` or a bare name still fits depends on columns that nobody has told us of.
    fn unknown_columns(&self) -> Option<Reason> {
        let cause = self.reshaped()?;
        let (before, after) = (&self.before, &self.after);
        let is_same = before.references == after.references
            && before.diagnostics == after.diagnostics
            && before.column_edges == after.column_edges;
        let is_unknown =
            |table: &Outlook| !table.then.is_complete && (!is_same || table.is_reshaped());
        let open = self.used().find(|(_, table)| is_unknown(table));
        let unresolved = after.diagnostics.iter().find(|fault| !before.diagnostics.contains(fault));
        let (why, line) = match (open, unresolved) {
            (Some((_, table)), _) => {
                (format!("the columns of `{}` are not all known", table.name), None)
            }
            (None, Some(fault)) => (fault.message.clone(), fault.line),
            (None, None) => return None,
        };
        let text = format!("may fail when `{}` would {}, as {why}", cause.name, cause.reshaping());
        Some(Reason::new(text, Some(cause)).at(line))
    }

    /// Each column that a table which it uses would lose, with how.
    fn losses(&self) -> impl Iterator<Item = (&Outlook<'_>, &str, String)> {
        self.used().flat_map(|(_, table)| {
            let names = table.now.columns.iter().map(|column| column.name.as_str());
            names.filter_map(move |name| Some((table, name, table.loss_of(name)?)))
        })
    }

    fn variable_sql(&self) -> Option<Reason> {
        let line = self.after.fragment_line?;
        let (table, column, loss) = self.losses().next()?;
        let text = format!("has a variable that may name {}, which {loss}", table.quoted(column));
        Some(Reason::new(text, Some(table)).at(line))
    }

    /// Some engines would refuse the name, and the others would give other rows.
    fn aliases_for_lost_columns(&self) -> Option<Reason> {
        let count = |taken: &[String], column: &str| {
            taken.iter().filter(|alias| CasePolicy::Insensitive.same(alias, column)).count()
        };
        let (table, column, loss) = self.losses().find(|(_, column, _)| {
            count(&self.after.aliases_taken, column) > count(&self.before.aliases_taken, column)
        })?;
        let text = format!(
            "uses {}, which {loss}, and the name would then mean an alias",
            table.quoted(column)
        );
        Some(Reason::new(text, Some(table)))
    }

    fn loads_by_position(&self) -> Option<Reason> {
        let (name, table) = self.used().find(|(name, table)| {
            self.after.loaded_by_position.contains(name)
                && table.then.columns.len() != table.now.columns.len()
        })?;
        let text = format!(
            "loads files into `{}` by position, and that would {}",
            table.name,
            table.reshaping()
        );
        Some(Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)))
    }

    fn other_widths(&self) -> Option<Reason> {
        let mut widths = self.before.widths.iter().zip(&self.after.widths);
        let ((line, _), _) = widths.find(|(before, after)| before != after)?;
        let table = self.reshaped()?;
        let text = format!(
            "has a `*` whose number of columns may matter, and `{}` would {}",
            table.name,
            table.reshaping()
        );
        Some(Reason::new(text, Some(table)).at(*line))
    }

    fn writes_to_other_partitions(&self) -> Option<Reason> {
        let (name, table) =
            self.targets().find(|(_, table)| table.then.is_repartitioned(table.now))?;
        let text = format!("writes `{}`, which would be partitioned by other columns", table.name);
        Some(Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)))
    }

    fn required_columns(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for (name, table) in self.targets() {
            for column in table.then.columns.iter().filter(|column| column.is_required) {
                let filled = TableColumn { table: name.clone(), column: column.name.clone() };
                if !self.consumer.is_proposed && !self.after.references.contains(&filled) {
                    let text = format!(
                        "does not fill {}, which would be NOT NULL with no default, so it fails if it inserts rows",
                        table.quoted(&column.name)
                    );
                    reasons.push(
                        Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)),
                    );
                }
            }
        }
        reasons
    }
}
