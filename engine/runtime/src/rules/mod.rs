//! Evaluates a run's enabled rules. Nothing that goes wrong in one fails the run or a record.

mod gauges;
mod links;
mod meters;
mod tally;

use millrace_model::expression::{Part, Template};
use millrace_model::{Pipeline, Rule, RuleKind, Scope};
use millrace_record::expression::{Context, Environment, Expression};
use millrace_stage::SettingError;

pub use self::gauges::{Gauge, Gauges};
pub use self::links::{LinkRule, Sighting};
pub use self::meters::Meters;
pub use self::tally::Tallies;

/// An alert's text may be made of a record's values, which can be of any size.
const MAX_TEXT_CHARS: usize = 2_000;

/// Each with its index among all the rules.
pub fn enabled(pipeline: &Pipeline) -> impl Iterator<Item = (usize, &Rule)> {
    pipeline.rules.iter().enumerate().filter(|(_, rule)| rule.enabled)
}

/// What every kind of rule has, compiled.
struct Common {
    id: String,
    kind: RuleKind,
    condition: Expression,
    alert: Option<Expression>,
    /// The alert's own words, with a gap for each expression.
    outline: String,
}

impl Common {
    fn compile(rule: &Rule, environment: &Environment) -> Result<Self, SettingError> {
        let compile = |field, text, scope| {
            Expression::compile(text, environment, scope).map_err(|error| SettingError::new(field, format!("{error}.")))
        };
        let alert = Some(&rule.alert).filter(|text| !text.trim().is_empty());
        Ok(Self {
            id: rule.id.clone(),
            outline: outline(&rule.alert),
            kind: rule.kind,
            condition: compile("condition", &rule.condition, rule.kind.condition_scope())?,
            alert: alert.map(|text| compile("alert", text, rule.kind.alert_scope())).transpose()?,
        })
    }

    /// `finding` stands in for a text that is blank or cannot be made.
    fn alert_text(&self, context: Context, finding: &str) -> String {
        shortened(&match self.alert.as_ref().map(|alert| alert.text_in(context)) {
            Some(Ok(text)) if !text.trim().is_empty() => text.into(),
            Some(Err(error)) => format!("{finding} The alert's own text could not be made: {error}."),
            _ => finding.to_owned(),
        })
    }

    /// What the hub is told of a data or drift alert. `finding` must quote no record.
    fn summary(&self, finding: &str) -> String {
        shortened(format!("{} {finding}", self.outline).trim())
    }
}

fn outline(alert: &str) -> String {
    let words = |part| if let Part::Text(text) = part { text } else { "…".to_owned() };
    let outline: String = Template::parse(alert).into_iter().flat_map(|template| template.parts).map(words).collect();
    // A last sentence that is an expression, as `alert:info()` often is, leaves no gap.
    let outline = outline.trim_end().strip_suffix(" …").filter(|rest| rest.ends_with('.')).unwrap_or(&outline);
    if outline.contains(char::is_alphanumeric) { outline.trim().to_owned() } else { String::new() }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// An active setting, with any parameters in it evaluated.
fn setting(rule: &Rule, name: &str, environment: &Environment) -> Result<Option<String>, SettingError> {
    let refuse = |error: &dyn std::error::Error| SettingError::new(name, format!("{error}."));
    let evaluate = |text: String| {
        let expression = Expression::compile(&text, environment, Scope::Start).map_err(|error| refuse(&error))?;
        expression.text_in(Context::start()).map(String::from).map_err(|error| refuse(&error))
    };
    rule.setting(name).map(evaluate).transpose()
}

/// An active setting that is a whole number within the bounds of its form, and else 0.
fn whole(rule: &Rule, name: &str, environment: &Environment) -> Result<u64, SettingError> {
    let field = rule.kind.fields().into_iter().find(|field| field.name == name);
    let Some((field, text)) = field.zip(setting(rule, name, environment)?) else { return Ok(0) };
    field.kind.integer(&text).map(i64::unsigned_abs).map_err(|message| SettingError::new(name, message))
}
