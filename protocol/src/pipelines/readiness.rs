//! What some imported pipelines need, summed up. The hub's Import and `millrace migrate` both show this.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use millrace_model::{Issue, codes};
use serde::Serialize;

use crate::{ImportedPipeline, Named};

/// The worst that stands between a pipeline and a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    Ready,
    /// It lacks only secrets or connections.
    Waiting,
    ToMend,
    /// It uses something that Millrace cannot do.
    Blocked,
}

impl Readiness {
    pub const ALL: [Self; 4] = [Self::Ready, Self::Waiting, Self::ToMend, Self::Blocked];

    /// To follow a number.
    pub fn label(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Waiting => "waiting for secrets or connections",
            Self::ToMend => "to mend",
            Self::Blocked => "blocked",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HindranceKind {
    Unsupported,
    Issue,
    Connection,
    Secret,
}

impl HindranceKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unsupported => "Unsupported",
            Self::Issue => "To mend",
            Self::Connection => "Connection",
            Self::Secret => "Secret",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Hindrance {
    pub kind: HindranceKind,
    /// A feature, an issue, or a connection's name. All secrets count as one thing.
    pub what: String,
    /// Those that it holds up, each once.
    pub pipelines: Vec<Named>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Overview {
    pub ready: usize,
    pub waiting: usize,
    pub to_mend: usize,
    pub blocked: usize,
    /// The most common first.
    pub hindrances: Vec<Hindrance>,
}

impl Overview {
    pub fn of<'a>(pipelines: impl IntoIterator<Item = &'a ImportedPipeline>) -> Self {
        let (mut counts, mut held_up) = ([0; Readiness::ALL.len()], BTreeMap::<_, Vec<Named>>::new());
        for pipeline in pipelines {
            counts[pipeline.readiness() as usize] += 1;
            for hindrance in hindrances(pipeline) {
                let held_up = held_up.entry(hindrance).or_default();
                if held_up.last().is_none_or(|last| last.id != pipeline.id) {
                    held_up.push(Named { id: pipeline.id.clone(), name: pipeline.name.clone() });
                }
            }
        }
        let hindrance = |((kind, what), pipelines)| Hindrance { kind, what, pipelines };
        let mut hindrances: Vec<_> = held_up.into_iter().map(hindrance).collect();
        hindrances.sort_by_key(|hindrance| Reverse(hindrance.pipelines.len()));
        let [ready, waiting, to_mend, blocked] = counts;
        Self { ready, waiting, to_mend, blocked, hindrances }
    }

    pub fn count(&self, readiness: Readiness) -> usize {
        [self.ready, self.waiting, self.to_mend, self.blocked][readiness as usize]
    }

    /// Each readiness that any pipeline has, in words such as `3 blocked`.
    pub fn counts(&self) -> impl Iterator<Item = (Readiness, String)> {
        let present = Readiness::ALL.into_iter().filter(|readiness| self.count(*readiness) > 0);
        present.map(|readiness| (readiness, format!("{} {}", self.count(readiness), readiness.label())))
    }
}

impl ImportedPipeline {
    pub fn readiness(&self) -> Readiness {
        let issues = &self.verdict.issues;
        match self {
            _ if !self.verdict.unsupported.is_empty() => Readiness::Blocked,
            _ if issues.iter().any(|issue| unmatched_connection(issue).is_none()) => Readiness::ToMend,
            _ if issues.is_empty() && self.secrets_needed.is_empty() && self.connections_needed.is_empty() => {
                Readiness::Ready
            }
            _ => Readiness::Waiting,
        }
    }
}

fn hindrances(pipeline: &ImportedPipeline) -> Vec<(HindranceKind, String)> {
    let ImportedPipeline { verdict, connections_needed, secrets_needed, .. } = pipeline;
    let unsupported = verdict.unsupported.iter().map(|issue| (HindranceKind::Unsupported, feature(&issue.message)));
    let issues = verdict.issues.iter().map(|issue| match unmatched_connection(issue) {
        Some(name) => connection(name),
        None => (HindranceKind::Issue, in_general(issue)),
    });
    let connections = connections_needed.iter().map(|wanted| connection(&wanted.name));
    let secret = secrets_needed.first().map(|_| (HindranceKind::Secret, "A password or key to supply".to_owned()));
    unsupported.chain(issues).chain(connections).chain(secret).collect()
}

/// Alike whatever a parameter is called.
fn feature(message: &str) -> String {
    let around = message.split_once("${").and_then(|(before, rest)| Some((before, rest.rsplit_once('}')?.1)));
    around.map_or_else(|| message.to_owned(), |(before, after)| format!("{before}given by an expression{after}"))
}

/// Control Hub's ids are a UUID, a colon and the organization.
fn connection(name: &str) -> (HindranceKind, String) {
    let is_uuid = |text: &str| {
        text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|it| it == '-' || it.is_ascii_hexdigit())
    };
    let what = match name.split(':').next().is_some_and(is_uuid) {
        true => format!("One that the export gives no name, with the id {}…", &name[..8]),
        false => name.to_owned(),
    };
    (HindranceKind::Connection, what)
}

/// Its name. One that a box lacks comes as an issue, since it is matched in the fragment.
fn unmatched_connection(issue: &Issue) -> Option<&str> {
    let message = (issue.code == codes::UNMATCHED_CONNECTION).then(|| outside_box(issue))?;
    Some(message.strip_prefix('“')?.rsplit_once('”')?.0)
}

fn outside_box(issue: &Issue) -> &str {
    let within = issue.message.strip_prefix("In “").and_then(|rest| rest.split_once("”: "));
    within.map_or(issue.message.as_str(), |(_, message)| message)
}

/// With the kind of stage, and with the setting that only a blank one names.
fn in_general(issue: &Issue) -> String {
    let field = issue.field.as_deref();
    let inner = field.and_then(|field| field.strip_prefix("fragment.")?.split('.').next());
    let stage = inner.or(issue.stage.as_deref()).map(unnumbered).or(field.map(|_| "Pipeline settings"));
    let setting = field.and_then(|field| field.rsplit('.').next()).filter(|_| issue.code != codes::REQUIRED);
    let place = stage.into_iter().chain(setting).collect::<Vec<_>>().join(" › ");
    if place.is_empty() { outside_box(issue).to_owned() } else { format!("{place}: {}", outside_box(issue)) }
}

/// StreamSets makes a stage's id of its type and a number, as in `Snowflake_01`.
fn unnumbered(id: &str) -> &str {
    let numbered = id.rsplit_once('_').filter(|(_, number)| number.bytes().all(|it| it.is_ascii_digit()));
    numbered.map_or(id, |(kind, _)| kind)
}
