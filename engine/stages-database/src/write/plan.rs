//! Sorting a batch into groups, with no word to the database.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use millrace_record::{Record, RecordError, expression};
use millrace_stage::{Context, Encoded, Encoder, Output, SettingError};

use super::drift::{self, Drift};
use super::target::{Found, Layout, Target};
use super::{Name, Operation, Writing};
use crate::Login;
use crate::column::Encoding;

/// Cheap to clone.
#[derive(Clone)]
pub struct Planner(pub(super) Arc<Rules>);

pub(super) struct Rules {
    pub writing: Writing,
    pub drift: Drift,
    pub layout: Layout,
    pub encoding: Encoding,
    /// The table's name, unless records decide it.
    pub fixed_name: Option<Name>,
    /// The tables that the writer has looked at lately.
    targets: RwLock<HashMap<Name, Arc<Target>>>,
}

/// A batch's records, in their order.
#[derive(Default)]
pub struct Plan {
    pub(super) steps: Vec<Step>,
    found: Found,
    /// The last record's table.
    latest: Option<(Name, Arc<Target>)>,
}

pub(super) enum Step {
    Write(Group),
    /// Their tables must first be looked at, or changed.
    Unplanned(Vec<Record>),
    Discarded(Box<Record>),
}

/// Neighbours that do the same to the same columns.
pub(super) struct Group {
    pub target: Arc<Target>,
    pub operation: Operation,
    pub columns: Vec<usize>,
    /// A row for each record.
    pub lines: String,
    pub records: Vec<Record>,
}

/// Why a record has no place in a group.
pub(super) enum Hitch {
    Refused(RecordError),
    UnknownTable(Name),
    /// The table lacks columns that may be added.
    Drifted(Name, RecordError),
}

impl Planner {
    pub fn new(writing: Writing, drift: Drift, login: &Login, context: &Context) -> Result<Self, SettingError> {
        writing.check_sql(login.dialect)?;
        let varies = [Some(&writing.table), writing.schema.as_ref()]
            .into_iter()
            .flatten()
            .any(|it| it.varies() || it.depends_on_record());
        Ok(Self(Arc::new(Rules {
            layout: Layout::new(writing.change_log, drift.create_tables || drift.add_columns),
            encoding: Encoding { dialect: login.dialect, zone: login.zone(context) },
            fixed_name: writing.name(expression::Context::start()).ok().filter(|_| !varies),
            targets: RwLock::default(),
            writing,
            drift,
        })))
    }

    pub fn plan(&self, records: Vec<Record>, plan: &mut Plan, output: &mut Output) {
        for record in records {
            match self.0.fit(&record, plan) {
                Ok(operation) => plan.push(record, operation),
                Err(Hitch::Refused(error)) => output.reject(record, error),
                Err(Hitch::UnknownTable(_) | Hitch::Drifted(..)) => match plan.steps.last_mut() {
                    Some(Step::Unplanned(records)) => records.push(record),
                    _ => plan.steps.push(Step::Unplanned(vec![record])),
                },
            }
        }
    }
}

impl Encoder for Planner {
    fn encode(&self, records: Vec<Record>, so_far: Option<Encoded>, output: &mut Output) -> Encoded {
        let mut plan: Box<Plan> = so_far.and_then(|plan| plan.downcast().ok()).unwrap_or_default();
        self.plan(records, &mut plan, output);
        plan
    }
}

impl Rules {
    /// Readies the plan for the record, and gives its operation unless it is to be discarded.
    pub fn fit(&self, record: &Record, plan: &mut Plan) -> Result<Option<Operation>, Hitch> {
        let Some(operation) = self.writing.operation_of(record)? else {
            return Ok(None);
        };
        let decided =
            self.fixed_name.is_none().then(|| self.writing.name(expression::Context::record(record))).transpose()?;
        let name = decided.as_ref().or(self.fixed_name.as_ref()).expect("it is one or the other");
        if plan.latest.as_ref().is_none_or(|(latest, _)| latest != name) {
            let known = self.targets.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
            plan.latest = known.map(|target| (name.clone(), target));
        }
        let Some((_, target)) = &plan.latest else {
            return Err(Hitch::UnknownTable(name.clone()));
        };
        target.fill(&mut plan.found, record, operation, &self.layout, &self.encoding)?;
        let (table, adds_columns) = (&target.table.sql_name, self.drift.add_columns);
        if operation != Operation::Delete && (adds_columns || !self.writing.ignore_extra_fields) {
            let extra = plan.found.extra(record.get(self.layout.root(operation)));
            let mut extra =
                extra.filter(|(field, value)| !self.layout.folds_case || drift::has_type(record, field, value));
            let unmapped = || drift::lacking_mappings(self, &target.table, record).next().map(|it| it.column.as_str());
            if let Some(field) =
                extra.next().map(|(field, _)| field.as_str()).or_else(|| unmapped().filter(|_| adds_columns))
            {
                let message =
                    format!("{table} has no column for {field}. Add one, remove the field, or ignore extra fields.");
                let error = RecordError::new("JDBC_22", message);
                return Err(if adds_columns { Hitch::Drifted(name.clone(), error) } else { error.into() });
            }
        }
        if plan.found.columns.is_empty() {
            return Err(
                RecordError::new("JDBC_90", format!("The record has no field for any column of {table}.")).into()
            );
        }
        Ok(Some(operation))
    }

    pub fn learn(&self, name: Name, target: Target, plan: &mut Plan) {
        self.targets.write().unwrap_or_else(PoisonError::into_inner).insert(name, Arc::new(target));
        plan.latest = None;
    }

    pub fn forget(&self) {
        self.targets.write().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

impl Plan {
    /// Adds the record that has just been [fitted](Rules::fit).
    pub(super) fn push(&mut self, record: Record, operation: Option<Operation>) {
        let (Some(operation), Some((_, target))) = (operation, &self.latest) else {
            return self.steps.push(Step::Discarded(Box::new(record)));
        };
        let Found { columns, line, .. } = &self.found;
        match self.steps.last_mut() {
            Some(Step::Write(group))
                if Arc::ptr_eq(&group.target, target) && group.operation == operation && group.columns == *columns =>
            {
                group.lines.push_str(line);
                group.records.push(record);
            }
            _ => {
                let (target, columns, lines) = (target.clone(), columns.clone(), line.clone());
                self.steps.push(Step::Write(Group { target, operation, columns, lines, records: vec![record] }));
            }
        }
    }
}

impl From<RecordError> for Hitch {
    fn from(error: RecordError) -> Self {
        Self::Refused(error)
    }
}
