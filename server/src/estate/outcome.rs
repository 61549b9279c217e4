//! How one step ends.

use millrace_model::{Catalog, Issue, Pipeline, Verdict, closest, codes, connection};
use millrace_protocol::estate::{EstateAction, EstateDifference, EstateProblem, SuppliedSecrets};
use serde::Serialize;
use serde_json::json;

use super::omissions::{self, Place};
use crate::error::Error;

#[derive(Default)]
pub struct Outcome {
    pub id: String,
    pub action: EstateAction,
    pub differences: Vec<EstateDifference>,
    pub notes: Vec<String>,
    /// The ids of what the thing needs, which is not to be pruned.
    pub uses: Vec<String>,
    /// It is a pipeline or a fragment, and has a new current version.
    pub is_published: bool,
}

pub enum Halt {
    /// The step is refused, and the plan goes on.
    Problems(Vec<EstateProblem>),
    Failure(Error),
}

pub type Stepped<T = Outcome> = Result<T, Halt>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(_, refusal) => {
                let place = refusal.field.map(|field| field.trim_start_matches("timing.").to_owned());
                Self::Problems(vec![EstateProblem { place, message: refusal.message }])
            }
            failure => Self::Failure(failure),
        }
    }
}

impl Halt {
    pub fn at(place: &str, message: impl Into<String>) -> Self {
        Self::Problems(vec![EstateProblem { place: Some(place.to_owned()), message: message.into() }])
    }

    pub fn unless_none(problems: impl IntoIterator<Item = EstateProblem>) -> Stepped<()> {
        let problems = Vec::from_iter(problems);
        if problems.is_empty() { Ok(()) } else { Err(Self::Problems(problems)) }
    }

    pub fn unless_valid(document: &Pipeline, verdict: &Verdict, catalog: &Catalog) -> Stepped<()> {
        let choices = connection::choices(document, catalog);
        let problem = |issue: &Issue| {
            let choice = choices.iter().find(|it| it.stage == issue.stage && Some(&it.field) == issue.field.as_ref());
            let message = match (issue.code.as_str(), choice) {
                (codes::UNMATCHED_CONNECTION, Some(connection::Choice { value, connection_type, .. })) => format!(
                    "The hub has no connection “{value}” of the type `{connection_type}` that you may use. Create it, \
                     or name another under `connections` in the values file."
                ),
                (codes::UNSUPPORTED, _) => format!("{issue} is not supported."),
                _ => issue.to_string(),
            };
            EstateProblem { place: place_of(issue, document), message }
        };
        Self::unless_none(verdict.blockers().map(problem))
    }

    /// For problems in a document other than the step's own, to which their places do not apply.
    #[must_use]
    pub fn about(self, subject: &str) -> Self {
        let Self::Problems(problems) = self else { return self };
        let moved = |it: EstateProblem| EstateProblem { place: None, message: format!("{subject}: {}", it.message) };
        Self::Problems(problems.into_iter().map(moved).collect())
    }
}

/// A problem for each secret that a run would lack.
pub fn missing_secrets(thing: &impl Serialize) -> Vec<EstateProblem> {
    let problem = |Place { name, path }| EstateProblem {
        place: Some(path),
        message: format!("The hub lacks this secret. Supply `{name}` under `secrets` in the values file."),
    };
    omissions::left_out(thing).into_iter().filter(|place| !place.is_idle()).map(problem).collect()
}

/// Refuses a secret for which none of `places` waits. It is probably misspelt.
pub fn check_wanted(secrets: &SuppliedSecrets, places: &[Place]) -> Stepped<()> {
    let names = || places.iter().map(|place| place.name.as_str());
    Halt::unless_none(secrets.0.keys().filter(|name| !names().any(|known| known == *name)).map(|name| {
        let hint = closest(name, names()).map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default();
        let message = format!("The values file supplies `{name}`, but no secret is left out there.{hint}");
        EstateProblem { place: Some(format!("secrets.{name}")), message }
    }))
}

/// Refuses a secret that was supplied where the hub would show it, and give it to the next pull.
pub fn check_hidden(secrets: &SuppliedSecrets, wanted: &impl Serialize, shown: &impl Serialize) -> Stepped<()> {
    let sides = [omissions::texts(wanted), omissions::texts(shown)];
    let is_exposed = |place: &Place| {
        let [given, shown] = sides.each_ref().map(|texts| texts.iter().find(|(own, _)| own.path == place.path));
        secrets.0.contains_key(&place.name) && given != shown
    };
    let message = "The hub does not take this for a secret, and would show it. Move it to a setting for secrets, or to \
                   a parameter with a name such as DB_PASSWORD.";
    let exposed = omissions::left_out(wanted).into_iter().filter(is_exposed);
    Halt::unless_none(exposed.map(|place| EstateProblem { place: Some(place.path), message: message.to_owned() }))
}

fn place_of(issue: &Issue, document: &Pipeline) -> Option<String> {
    let stage = issue.stage.as_ref().and_then(|id| document.stages.iter().position(|stage| stage.id == *id));
    let (start, holder) = match stage {
        Some(at) => (format!("stages[{at}]."), json!(document.stages[at])),
        None => (String::new(), json!(document)),
    };
    let Some(field) = &issue.field else { return stage.map(|at| format!("stages[{at}]")) };
    let key = field.split(['.', '[']).next().unwrap_or_default();
    let is_own_key = holder.get(key).is_some() && holder["settings"].get(key).is_none();
    Some(format!("{start}{}{field}", if is_own_key { "" } else { "settings." }))
}
