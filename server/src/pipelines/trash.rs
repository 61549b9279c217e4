//! Deleted pipelines and drafts. Their documents stay, and hold their secrets, until they are restored or purged.

use millrace_protocol::{
    ListQuery, Page, Permission, Restored, Subject, TRASH_DAYS, TrashEntry, TrashQuery, TrashSort,
};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};

use super::entities::pipeline;
use super::entities::trash_entry::{self, Column};
use super::{documents, drafts, find, labels, summaries, uses, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::security::users;
use crate::store::{Actor, DAY_MILLIS, Store, Tx, decode, new_id, page_of, sorted};
use crate::{access, events, jobs};

const KEPT_MILLIS: i64 = TRASH_DAYS * DAY_MILLIS;

pub(super) async fn delete_pipeline(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let mut row = find(tx, id).await?;
    uses::check_unused(tx, &row, None).await?;
    jobs::remove_draft_run(tx, vault, id).await?;
    row.in_trash = true;
    row.save(tx, "deleted").await?;
    let version = versions::current(tx, &row).await?.map(|current| current.number);
    add_entry(tx, &row, false, version).await.map(drop)
}

/// Puts a copy of the draft, if there is one, in the trash. The caller then replaces or removes the draft.
pub(super) async fn keep_draft(tx: &Tx, vault: &Vault, row: &pipeline::Model) -> Result<()> {
    if !row.has_draft {
        return Ok(());
    }
    let document = documents::load(tx, &row.id).await?;
    let entry = add_entry(tx, row, true, row.based_on.clone()).await?;
    documents::put(tx, vault, &row.id, &entry, &document).await
}

pub(super) async fn list(tx: &Tx, query: &TrashQuery) -> Result<Page<TrashEntry>> {
    let kind = query.kind.map(|kind| tx.encode(&kind)).transpose()?;
    let filters = access::readable(tx, Subject::Pipeline, Column::PipelineId)
        .await?
        .add_option(kind.map(|kind| Column::Kind.eq(kind)))
        .add_option(query.is_draft.map(|wanted| Column::IsDraft.eq(wanted)));
    let column = if query.sort == Some(TrashSort::Name) { Column::FoldedName } else { Column::DeletedAt };
    let descending = query.descending.unwrap_or(query.sort.is_none());
    let rows = sorted(tx.find(trash_entry::Entity).filter(filters), column, descending);
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    let names = users::names(tx, items.iter().map(|row| row.deleted_by.clone()).collect()).await?;
    let describe = |row: trash_entry::Model| {
        Ok(TrashEntry {
            id: row.id,
            pipeline: row.pipeline_id,
            kind: decode(&row.kind)?,
            name: row.name,
            is_draft: row.is_draft,
            version: row.version,
            deleted_at: row.deleted_at,
            deleted_by: names.get(&row.deleted_by).cloned().unwrap_or_default(),
            expires_at: row.deleted_at + KEPT_MILLIS,
        })
    };
    Ok(Page { items: items.into_iter().map(describe).collect::<Result<_>>()?, total })
}

/// A draft that is restored over another changes places with it.
pub(super) async fn restore(tx: &Tx, vault: &Vault, id: &str) -> Result<Restored> {
    let (entry, mut row) = take_entry(tx, id).await?;
    let replaced_draft = entry.is_draft && row.has_draft;
    if !entry.is_draft {
        row.in_trash = false;
        row.revision += 1;
        row.save(tx, "restored").await?;
    } else if row.in_trash {
        let noun = row.kind()?.noun();
        return Err(Error::conflict(format!("Its {noun}, “{}”, is in the trash too. Restore that first.", row.name)));
    } else {
        let document = documents::load(tx, id).await?;
        keep_draft(tx, vault, &row).await?;
        row.based_on = entry.version;
        drafts::write(tx, vault, &mut row, &document, "draft_restored").await?;
        documents::delete(tx, vault, id).await?;
    }
    Ok(Restored { pipeline: summaries::of(tx, row).await?, replaced_draft })
}

/// Deletes for good. A pipeline takes with it any of its drafts that are in the trash.
pub(super) async fn purge(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let (entry, mut row) = take_entry(tx, id).await?;
    if entry.is_draft {
        documents::delete(tx, vault, id).await?;
        return events::append(tx, Subject::Pipeline, &row.id, &row.name, "draft_purged").await;
    }
    row.save(tx, "purged").await?;
    for draft in tx.find(trash_entry::Entity).filter(Column::PipelineId.eq(&row.id)).all(tx).await? {
        tx.delete(trash_entry::Entity, &draft.id).exec(tx).await?;
        documents::delete(tx, vault, &draft.id).await?;
    }
    for version in versions::rows_of(tx, &row.id).all(tx).await? {
        versions::erase(tx, vault, &version.id).await?;
    }
    documents::delete(tx, vault, &row.id).await?;
    labels::clear(tx, &row.id).await?;
    tx.delete(pipeline::Entity, &row.id).exec(tx).await?;
    access::forget(tx, &row.id).await
}

/// Purges what has been in the trash for its time, in every organization.
pub async fn prune(store: &Store, vault: &Vault, now: i64) -> Result<()> {
    let expired = trash_entry::Entity::find().filter(Column::DeletedAt.lt(now - KEPT_MILLIS));
    for entry in expired.all(store.read_unscoped()).await? {
        match store.write(&Actor::system(&entry.organization_id), async |tx| purge(tx, vault, &entry.id).await).await {
            // It has been restored meanwhile, or has gone with its pipeline.
            Ok(()) | Err(Error::Refused(..)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn add_entry(tx: &Tx, row: &pipeline::Model, is_draft: bool, version: Option<String>) -> Result<String> {
    let entry = trash_entry::Model {
        id: new_id(),
        organization_id: tx.organization(),
        pipeline_id: row.id.clone(),
        kind: row.kind.clone(),
        name: row.name.clone(),
        folded_name: row.folded_name.clone(),
        is_draft,
        version,
        deleted_at: tx.now,
        deleted_by: tx.user()?,
    };
    tx.insert(entry.clone().into_active_model()).await?;
    Ok(entry.id)
}

/// Removes an entry, which only one transaction can do, and gives it with its pipeline.
async fn take_entry(tx: &Tx, id: &str) -> Result<(trash_entry::Model, pipeline::Model)> {
    let entry = tx.get(trash_entry::Entity, id).await?.ok_or_else(|| Error::not_found("entry in the trash"))?;
    access::require(tx, Subject::Pipeline, &entry.pipeline_id, Permission::Write).await?;
    if tx.delete(trash_entry::Entity, id).exec(tx).await?.rows_affected == 0 {
        return Err(Error::Raced);
    }
    let row = tx.get(pipeline::Entity, &entry.pipeline_id).await?.ok_or(Error::Raced)?;
    Ok((entry, row))
}
