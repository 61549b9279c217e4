//! What a task asks for, once its expressions have been evaluated.

use millrace_model::{Parameters, Scope, scalar_text, secrets};
use millrace_record::expression::{self, Environment, Expression};
use millrace_record::{Record, RecordError};
use millrace_stage::{Json, SettingError};
use sha2::{Digest, Sha256};

use super::task::{FindBy, Kind, Task};

/// One job, or one template.
pub struct Order {
    pub name: String,
    /// Nothing for a template.
    pub find_by: Option<FindBy>,
    /// One for a job, and one for each instance of a template.
    pub rows: Vec<Parameters>,
    /// The same whenever the same record gives it.
    pub digest: String,
}

pub struct OrderForm {
    /// Where its name is, in the settings.
    pub field: String,
    name: Expression,
    find_by: Option<FindBy>,
    rows: Rows,
}

enum Rows {
    /// JSON with expressions inside its strings. Whatever they give stays inside, so a record can add no parameter.
    Written(Vec<Vec<(String, Expression)>>),
    /// An expression that gives JSON.
    Computed(Expression),
}

impl OrderForm {
    pub fn all_of(task: &Task, environment: &Environment) -> Result<Vec<Self>, SettingError> {
        if let Some(name) = task.template.clone().filter(|_| task.start == Kind::Template) {
            let rows = Rows::compile(task.instances.as_ref(), false, environment);
            let rows = rows.map_err(|problem| SettingError::new("instances", problem))?;
            return Ok(vec![Self { field: "template".to_owned(), name, find_by: None, rows }]);
        }
        let forms = task.jobs.iter().enumerate().map(|(at, row)| {
            let rows = Rows::compile(row.parameters.as_ref(), true, environment);
            let rows = rows.map_err(|problem| SettingError::new(format!("jobs[{at}].parameters"), problem))?;
            Ok(Self { field: format!("jobs[{at}].job"), name: row.job.clone(), find_by: Some(row.find_by), rows })
        });
        forms.collect()
    }

    /// How the job is to be found, and its name, if no record decides that.
    pub fn fixed(&self) -> Option<(Option<FindBy>, String)> {
        let name = self.name.text_in(expression::Context::start()).ok().filter(|_| !self.name.depends_on_record())?;
        Some((self.find_by, name.trim().to_owned()))
    }

    pub fn fill(&self, record: &Record) -> Result<Order, RecordError> {
        let mut digest = Sha256::new();
        let mut text = |part: &Expression| {
            let text =
                part.evaluate_text(record).map_err(|error| format!("Cannot evaluate {}: {error}", part.text()))?;
            // What the clock gives would differ when the record comes again.
            let lasting = if part.varies() { part.text() } else { &text };
            digest.update([&lasting.len().to_le_bytes(), lasting.as_bytes()].concat());
            Ok::<_, String>(String::from(text))
        };
        let name = text(&self.name).map_err(|problem| RecordError::new("START_JOB_06", problem))?.trim().to_owned();
        let rows = match &self.rows {
            Rows::Computed(whole) => text(whole).and_then(|json| {
                let rows = rows_in(&json, self.find_by.is_some())?;
                rows.iter().flatten().try_for_each(|(name, value)| admit(name, value, whole)).map(|()| rows)
            }),
            Rows::Written(rows) => {
                let mut value = |(name, source): &(String, Expression)| {
                    let value = text(source)?;
                    admit(name, &value, source).map(|()| (name.clone(), value))
                };
                rows.iter().map(|row| row.iter().map(&mut value).collect()).collect()
            }
        };
        let rows = rows.map_err(|problem| RecordError::new("START_JOB_05", problem))?;
        let digest = digest.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
        Ok(Order { name, find_by: self.find_by, rows, digest })
    }
}

impl Rows {
    fn compile(setting: Option<&Expression>, is_job: bool, environment: &Environment) -> Result<Self, String> {
        let rows = match (rows_in(setting.map_or("", Expression::text), is_job), setting) {
            (Err(_), Some(whole)) if whole.text().contains("${") => return Ok(Self::Computed(whole.clone())),
            (rows, _) => rows?,
        };
        let compile = |(name, value): (String, String)| match Expression::compile(&value, environment, Scope::Record) {
            Ok(value) => Ok((name, value)),
            Err(error) => Err(format!("{name}: {error}")),
        };
        rows.into_iter().map(|row| row.into_iter().map(compile).collect()).collect::<Result<_, _>>().map(Self::Written)
    }
}

/// The job would evaluate an expression in a value, and redeem a reference to a secret. No record may have it do so.
fn admit(name: &str, value: &str, source: &Expression) -> Result<(), String> {
    let is_active = ["${", secrets::REFERENCE_PREFIX, secrets::CREDENTIAL_PREFIX].iter().any(|it| value.contains(it));
    if is_active && source.depends_on_record() {
        return Err(format!("The record's value for {name} holds an expression or a reference to a secret."));
    }
    Ok(())
}

fn rows_in(text: &str, is_job: bool) -> Result<Vec<Parameters>, String> {
    if text.trim().is_empty() {
        return Ok(vec![Parameters::new()]);
    }
    let objects = match is_job {
        true => serde_json::from_str(text).map(|object| vec![object]),
        false => serde_json::from_str(text),
    };
    let wanted = if is_job { "a JSON object" } else { "a JSON list of objects" };
    let objects: Vec<serde_json::Map<String, Json>> =
        objects.map_err(|error| format!("The parameters must be {wanted}: {error}."))?;
    let parameter = |(name, value): (String, Json)| (name, scalar_text(&value).unwrap_or_else(|| value.to_string()));
    let row = |object: serde_json::Map<_, Json>| object.into_iter().filter(|(_, it)| !it.is_null()).map(parameter);
    Ok(objects.into_iter().map(|object| row(object).collect()).collect())
}
