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
        match self {
            _ if !self.verdict.unsupported.is_empty() => Readiness::Blocked,
            _ if !self.verdict.issues.is_empty() => Readiness::ToMend,
            _ if self.secrets_needed.is_empty() && self.connections_needed.is_empty() => Readiness::Ready,
            _ => Readiness::Waiting,
        }
    }
}

fn hindrances(pipeline: &ImportedPipeline) -> Vec<(HindranceKind, String)> {
    let ImportedPipeline { verdict, connections_needed, secrets_needed, .. } = pipeline;
    let unsupported = verdict.unsupported.iter().map(|issue| (HindranceKind::Unsupported, issue.message.clone()));
    let issues = verdict.issues.iter().map(|issue| (HindranceKind::Issue, in_general(issue)));
    let connections = connections_needed.iter().map(|wanted| (HindranceKind::Connection, wanted.name.clone()));
    let secret = secrets_needed.first().map(|_| (HindranceKind::Secret, "A password or key to supply".to_owned()));
    unsupported.chain(issues).chain(connections).chain(secret).collect()
}

/// Without the stage that an issue in a box names, and with the setting that only a blank one names.
fn in_general(issue: &Issue) -> String {
    let within = issue.message.strip_prefix("In “").and_then(|rest| rest.split_once("”: "));
    let message = within.map_or(issue.message.as_str(), |(_, message)| message);
    match issue.field.as_ref().and_then(|field| field.rsplit('.').next()) {
        Some(setting) if issue.code != codes::REQUIRED => format!("{setting}: {message}"),
        _ => message.to_owned(),
    }
}
