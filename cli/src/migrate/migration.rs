//! All that was converted, taken together: under names of their own, with shared connections, and with what they need.

use std::collections::BTreeMap;

use anyhow::Result;
use millrace_model::connection::{self, ConnectionValues};
use millrace_model::secrets::left_out;
use millrace_model::{Catalog, Field, Issue, Kind, Pipeline, codes};
use millrace_protocol::estate::{EstateKey, PipelineSpec};
use millrace_protocol::{ImportedPipeline, Overview, WantedConnection};
use serde::Serialize;
use serde_json::Value;

use super::convert::{Converted, Converter};
use super::fragments;
use super::naming::{Names, rename_namesakes};
use super::sharing::{self, Shared};
use super::sources::Skipped;
use crate::connections_file::{Described, Variable};
use crate::remote::git;

#[derive(Serialize)]
pub struct Migration {
    pub overview: Overview,
    /// With the fragments.
    pub pipelines: Vec<Migrated>,
    /// The fragments that came only inside pipelines, which the overview does not count again.
    pub embedded: Vec<Migrated>,
    pub shared_connections: Vec<UsedConnection>,
    /// Control Hub's, with blanks for what is required.
    pub named_connections: Vec<UsedConnection>,
    pub skipped: Vec<Skipped>,
}

#[derive(Serialize)]
pub struct Migrated {
    /// Its id is the path of its file.
    #[serde(flatten)]
    pub needs: ImportedPipeline,
    pub source: String,
    /// The variable for each secret of its own, by the place as a values file names it.
    pub variables: BTreeMap<String, Variable>,
    pub credentials: Vec<String>,
    pub offset: Option<Offset>,
    pub is_last_run_lost: bool,
    /// It is a fragment that would be a draft, did no pipeline hold it.
    pub is_published_unfinished: bool,
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub spec: PipelineSpec,
    /// Its files' name, with no folder or suffix.
    #[serde(skip)]
    pub stem: String,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Offset {
    Converted {
        #[serde(skip)]
        checkpoint: Value,
    },
    NotConverted {
        reason: String,
    },
}

#[derive(Serialize)]
pub struct UsedConnection {
    #[serde(flatten)]
    pub described: Described,
    /// By name.
    pub pipelines: Vec<String>,
}

impl Migration {
    pub fn of(mut all: Vec<Converted>, skipped: Vec<Skipped>, converter: &Converter) -> Result<Self> {
        let catalog = converter.registry().catalog();
        let (mut connection_names, mut variables) = (Names::default(), Names::default());
        all.iter().flat_map(|one| &one.connections_needed).for_each(|named| connection_names.reserve(&named.name));
        let shared = sharing::fold(&mut all, catalog, &mut connection_names);
        rename_namesakes(&mut all);
        let named_connections = named_connections(&all, catalog);
        let (arrived, held) = (all.len(), fragments::add_embedded(&mut all, converter)?);

        let keys: Vec<_> = all.iter().map(|one| key_of(&one.document)).collect();
        let stems = git::stems(&keys, &Default::default(), &[]);
        let place = |(one, key)| {
            let mut migrated = Migrated::new(&stems[key], one, &mut variables);
            // Even a draft's box must name a published version.
            migrated.is_published_unfinished = migrated.spec.draft && held.contains(key);
            migrated.spec.draft &= !held.contains(key);
            migrated
        };
        let mut pipelines: Vec<_> = all.into_iter().zip(&keys).map(place).collect();
        let with_embedded_users = |mut one: Shared| {
            let chosen = |at: &usize| connection::choices(&pipelines[*at].spec.document, catalog);
            one.users.extend((arrived..pipelines.len()).filter(|at| chosen(at).iter().any(|it| it.value == one.name)));
            one
        };
        let shared: Vec<_> = shared.into_iter().map(with_embedded_users).collect();
        let shared_connections = shared.into_iter().map(|one| describe(one, &mut pipelines, &mut variables)).collect();
        let embedded = pipelines.split_off(arrived);
        let overview = Overview::of(pipelines.iter().map(|pipeline| &pipeline.needs));
        Ok(Self { overview, pipelines, embedded, shared_connections, named_connections, skipped })
    }

    /// All that has a file.
    pub fn documents(&self) -> impl Iterator<Item = &Migrated> {
        self.pipelines.iter().chain(&self.embedded)
    }
}

pub fn key_of(document: &Pipeline) -> EstateKey {
    EstateKey::new(document.kind.into(), &document.name, 1)
}

impl Migrated {
    fn new(path: &str, converted: Converted, names: &mut Names) -> Self {
        let Converted { source, document, labels, verdict, credentials, connections_needed, .. } = converted;
        let mut secrets_needed = left_out(&document);
        let draft = !(verdict.is_valid() && secrets_needed.is_empty() && connections_needed.is_empty());
        let places = if secrets_needed.is_empty() { Vec::new() } else { millrace_server::left_out_places(&document) };
        let variables =
            variables(&document.name, places.into_iter().filter(|it| !it.is_idle()).map(|it| it.name), names);
        secrets_needed.extend(credentials.iter().map(|name| {
            Issue::new(codes::REQUIRED, format!("Its engine must list the credential `{name}`.")).at_field("credential")
        }));
        let offset = converted.checkpoint.map(|checkpoint| match checkpoint {
            Ok(checkpoint) => Offset::Converted { checkpoint },
            Err(reason) => Offset::NotConverted { reason },
        });
        let (id, kind, name) = (format!("{path}.yaml"), document.kind, document.name.clone());
        Self {
            needs: ImportedPipeline { id, kind, name, is_reused: false, secrets_needed, connections_needed, verdict },
            stem: path.rsplit('/').next().unwrap_or(path).to_owned(),
            spec: PipelineSpec { document, labels, draft },
            is_last_run_lost: converted.is_last_run_lost,
            is_published_unfinished: false,
            remarks: converted.remarks,
            source,
            variables,
            credentials,
            offset,
        }
    }

    pub fn checkpoint(&self) -> Option<&Value> {
        if let Some(Offset::Converted { checkpoint }) = &self.offset { Some(checkpoint) } else { None }
    }
}

fn variables(owner: &str, places: impl Iterator<Item = String>, names: &mut Names) -> BTreeMap<String, Variable> {
    places.map(|place| (place.clone(), Variable { env: names.variable(owner, &place) })).collect()
}

/// Its pipelines can be published at once, but wait for its secrets.
fn describe(Shared { name, values, users }: Shared, pipelines: &mut [Migrated], names: &mut Names) -> UsedConnection {
    let ConnectionValues { connection_type, settings } = values;
    let places = millrace_server::left_out_places(&settings).into_iter().map(|place| place.name);
    let secrets = variables(&name, places, names);
    let lacking = Issue::new(codes::REQUIRED, format!("The shared connection “{name}” needs this secret."));
    for user in &users {
        pipelines[*user].needs.secrets_needed.extend(secrets.keys().map(|place| lacking.clone().at_field(place)));
    }
    UsedConnection {
        described: Described { name, connection_type, settings, secrets, ..Described::default() },
        pipelines: users.into_iter().map(|user| pipelines[user].needs.name.clone()).collect(),
    }
}

fn named_connections(all: &[Converted], catalog: &Catalog) -> Vec<UsedConnection> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for one in all {
        for WantedConnection { name, connection_type } in &one.connections_needed {
            users.entry((name.clone(), connection_type.clone())).or_default().push(one.document.name.clone());
        }
    }
    let blank = |((name, connection_type), pipelines): ((String, String), _)| {
        let fields = catalog.connection(&connection_type).map_or(&[][..], |definition| &definition.fields);
        let is_asked = |field: &&Field| {
            let is_basic = field.required || field.address || field.kind == Kind::Secret;
            is_basic && !field.advanced && field.is_active(fields, &Default::default())
        };
        let value = |field: &Field| (field.name.clone(), field.default.clone().unwrap_or("".into()));
        let settings = fields.iter().filter(is_asked).map(value).collect();
        UsedConnection { described: Described { name, connection_type, settings, ..Described::default() }, pipelines }
    };
    let mut named: Vec<_> = users.into_iter().map(blank).collect();
    named.sort_by_key(|connection| std::cmp::Reverse(connection.pipelines.len()));
    named
}
