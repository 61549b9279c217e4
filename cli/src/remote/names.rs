//! Names in place of ids.

use anyhow::{Result, bail, ensure};
use millrace_model::closest;
use millrace_protocol::{Named, Page};
use reqwest::Method;

use super::Client;
use crate::output::BadUsage;

/// How many names are weighed for a suggestion.
const SUGGESTIBLE: u32 = 500;

#[derive(Clone, Copy)]
pub enum Kind {
    Deployment,
    Job,
    Pipeline,
    Report,
    Schedule,
    Sequence,
    Subscription,
    Template,
    Topology,
}

/// The arguments of a command that may hold a name.
pub type Names<'a> = Vec<(Kind, &'a mut String)>;

impl Kind {
    pub fn one(self, argument: &mut String) -> Names<'_> {
        vec![(self, argument)]
    }

    pub fn each<'a>(self, arguments: impl IntoIterator<Item = &'a mut String>) -> Names<'a> {
        arguments.into_iter().map(|argument| (self, argument)).collect()
    }

    /// Its command, and its route.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Deployment => ("deployment", "deployments"),
            Self::Job => ("job", "jobs"),
            Self::Pipeline => ("pipeline", "pipelines"),
            Self::Report => ("report", "reports"),
            Self::Schedule => ("schedule", "schedules"),
            Self::Sequence => ("sequence", "sequences"),
            Self::Subscription => ("subscription", "subscriptions"),
            Self::Template => ("template", "templates"),
            Self::Topology => ("topology", "topologies"),
        }
    }
}

pub fn joined<const N: usize>(groups: [Names<'_>; N]) -> Names<'_> {
    groups.into_iter().flatten().collect()
}

/// A name has to be exact, and that of one thing alone.
pub async fn id_of(hub: &Client, kind: Kind, wanted: &str) -> Result<String> {
    if wanted.len() == 32 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(wanted.to_owned());
    }
    let (noun, route) = kind.words();
    ensure!(!wanted.trim().is_empty(), BadUsage(format!("the id or name of the {noun} is empty")));
    let found: Vec<Named> = hub.list_where(&[route], &[("search", wanted)]).await?;
    let mut ids: Vec<_> = found.into_iter().filter(|it| it.name == wanted).map(|it| it.id).collect();
    match ids.len() {
        1 => Ok(ids.remove(0)),
        0 => {
            let some: Page<Named> =
                hub.send(hub.request(Method::GET, &[route]).query(&[("limit", SUGGESTIBLE)])).await?;
            let remedy = match closest(wanted, some.items.iter().map(|it| it.name.as_str())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("`millrace {noun} list` shows them"),
            };
            bail!("no {noun} has the id or name `{wanted}`; {remedy}")
        }
        count => bail!("{count} {route} are named `{wanted}`; give the id of one: {}", ids.join(", ")),
    }
}
