//! Why it can't be told whether a consumer would fail.

use veinway_lineage::TableColumn;
use veinway_model::{CasePolicy, Diagnostic, DiagnosticKind};

use super::{
    consumers::Role,
    hearing::{Hearing, Reason},
    tables::Outlook,
};

fn is_unread(fault: &Diagnostic) -> bool {
    matches!(fault.kind, DiagnosticKind::Syntax | DiagnosticKind::Unsupported)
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
            }
            reasons.extend(self.unknown_columns());
        }
        reasons.extend(self.required_columns());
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
            if is_unseen && !table.then.is_complete && !self.after.creates(name) {
                let text = format!("uses {}, which is not known to exist", table.quoted(column));
                reasons.push(Reason::new(text, None));
            }
        }
        reasons
    }

    fn unread_use_of(&self, table: &Outlook) -> Option<Reason> {
        let is_itself = matches!(self.consumer.role, Role::View { key, .. } if key == table.key);
        let fault = self.after.diagnostics.iter().find(|fault| is_unread(fault) && !is_itself)?;
        let text = format!("may use `{}`, but cannot all be read: {}", table.name, fault.message);
        Some(Reason::new(text, Some(table)).at(fault.line))
    }

    /// A name that fits several tables, or that holds a variable, may mean this one.
    fn unclear_name_for(&self, table: &Outlook) -> Option<Reason> {
        let (name, _) = self.used().find(|(name, bound)| {
            let is_template = name.parts().iter().any(|part| veinway_lineage::is_templated(part));
            let is_ambiguous = self.consumer.names.ambiguous.contains_key(*name)
                && table.name.ends_with(name, CasePolicy::Insensitive);
            bound.key != table.key
                && CasePolicy::Insensitive.same(name.name(), table.name.name())
                && (is_template || is_ambiguous)
        })?;
        let text =
            format!("{} `{name}`, which may or may not be `{}`", self.verb(name), table.name);
        Some(Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)))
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

    fn required_columns(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for (name, table) in self.used().filter(|(name, _)| self.after.targets.contains(name)) {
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
