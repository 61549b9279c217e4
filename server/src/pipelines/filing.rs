//! Gives the fragments that arrive in a file their published versions on this hub.

use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::Validation;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde_json::{Value, json};

use super::entities::{pipeline, version};
use super::fragments::{self, Published};
use super::{creation, documents, listed, publishing};
use crate::error::Result;
use crate::secrets::Vault;
use crate::store::Tx;
use crate::text;

/// How many versions of namesakes, the newest first, are searched for an equal.
const MAX_CANDIDATES: u64 = 200;

pub struct Filed {
    pub version: Published,
    pub is_reused: bool,
}

/// Finds an equal version, trying `likely` first, or else publishes the fragment as a new one. That is done even if it
/// is invalid, since a box must name a version and only the fragment can be mended.
pub async fn file(
    tx: &Tx,
    vault: &Vault,
    fragment: &Pipeline,
    likely: Option<&str>,
    labels: &[String],
) -> Result<Filed> {
    let sealed = vault.seal(tx, Pipeline { kind: PipelineKind::Fragment, ..fragment.clone() }).await?;
    if let Some(version) = find_equal(tx, &sealed, likely).await? {
        return Ok(Filed { version, is_reused: true });
    }
    let (mut row, document) = creation::insert(tx, vault, sealed, labels, None).await?;
    let findings: Vec<_> = vault.validate(tx, &document).await?.blockers().map(ToString::to_string).collect();
    let validation = match findings.is_empty() {
        true => Validation::Implicit,
        false => publishing::overridden("An imported pipeline uses it as it is.".to_owned(), &findings),
    };
    let version = publishing::record(tx, vault, &mut row, &document, "Imported".to_owned(), &validation).await?;
    Ok(Filed {
        version: Published { source: fragments::source_of(version), document: document.without_tests() },
        is_reused: false,
    })
}

/// Whether `known` is the document that has arrived, but for its looks and for the secrets that an export left out.
pub fn is_same(arrived: &Pipeline, known: &Pipeline) -> bool {
    // A box's copy of a fragment never has that fragment's tests.
    let may_be_copy = arrived.kind == PipelineKind::Fragment && arrived.tests.is_empty();
    let logic = |document: &Pipeline| {
        let tests = if may_be_copy { Vec::new() } else { document.tests.clone() };
        json!(Pipeline { layout: Default::default(), test_origin: None, tests, ..document.clone() })
    };
    arrived.name == known.name && fits(&logic(arrived), &logic(known))
}

async fn find_equal(tx: &Tx, sealed: &Pipeline, likely: Option<&str>) -> Result<Option<Published>> {
    if let Some(id) = likely
        && let Some(found) = fragments::published(tx, id).await?
        && is_same(sealed, &found.document)
    {
        return Ok(Some(found));
    }
    match equal_version(tx, sealed, &[]).await? {
        Some(version) => fragments::published(tx, &version.id).await,
        None => Ok(None),
    }
}

/// The newest version of a namesake that [is the same](is_same).
pub async fn equal_version(tx: &Tx, sealed: &Pipeline, aliases: &[String]) -> Result<Option<version::Model>> {
    let namesakes = namesakes(tx, sealed, aliases).await?.select_only().column(pipeline::Column::Id).into_query();
    let candidates = tx.find(version::Entity).filter(version::Column::PipelineId.in_subquery(namesakes));
    for candidate in candidates.order_by_desc(version::Column::Id).limit(MAX_CANDIDATES).all(tx).await? {
        if is_same(sealed, &documents::load(tx, &candidate.id).await?) {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

/// The pipelines that now have the document's name, or one of `aliases`.
pub async fn namesakes(tx: &Tx, document: &Pipeline, aliases: &[String]) -> Result<Select<pipeline::Entity>> {
    let mut names = vec![text::within("name", &document.name, text::MAX_NAME_CHARS)?];
    names.extend(aliases.iter().filter_map(|alias| text::within("name", alias, text::MAX_NAME_CHARS).ok()));
    Ok(listed(tx)
        .await?
        .filter(pipeline::Column::Kind.eq(tx.encode(&document.kind)?))
        .filter(pipeline::Column::Name.is_in(names)))
}

fn fits(arrived: &Value, known: &Value) -> bool {
    match (arrived, known) {
        (Value::String(arrived), Value::String(known)) => text_fits(arrived, known),
        (Value::Array(arrived), Value::Array(known)) => {
            arrived.len() == known.len() && arrived.iter().zip(known).all(|(arrived, known)| fits(arrived, known))
        }
        (Value::Object(arrived), Value::Object(known)) => {
            arrived.len() == known.len()
                && arrived.iter().all(|(name, arrived)| known.get(name).is_some_and(|known| fits(arrived, known)))
        }
        _ => arrived == known,
    }
}

/// Each [`LEFT_OUT`] stands for any text.
fn text_fits(arrived: &str, known: &str) -> bool {
    let Some((before, last)) = arrived.rsplit_once(LEFT_OUT) else { return arrived == known };
    let mut parts = before.split(LEFT_OUT);
    let inside = parts.next().and_then(|first| known.strip_prefix(first)?.strip_suffix(last));
    inside.and_then(|inside| parts.try_fold(inside, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
