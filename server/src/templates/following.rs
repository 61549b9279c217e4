//! How attached instances follow an edit.
//!
//! A template may have thousands, and one transaction for them all would hold up the organization's engines. So the
//! edit is rehearsed on each instance, and then stored with each marked as behind. Each catches up in a transaction of
//! its own, which any hub repeats if this one is interrupted.

use millrace_model::Parameters;
use millrace_protocol::{Job, NewTemplate, Template};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};

use super::entities::instance;
use super::{about, attached_to, attachment, commands, find, views};
use crate::Hub;
use crate::error::{Error, Result};
use crate::jobs::{self, Plan};
use crate::store::{Actor, Tx, decode};

/// Refuses an edit that some instance could not follow, before anything has changed.
pub async fn edit(hub: &Hub, actor: &Actor, id: &str, new: &NewTemplate) -> Result<Template> {
    if hub.store.rehearse(actor, async |tx| commands::redefine(tx, hub, id, new).await).await? {
        let attached = {
            let tx = hub.store.read(actor).await?;
            attached_to(&tx, id).order_by_asc(instance::Column::Id).all(&tx).await?
        };
        for row in &attached {
            let rehearsal = async |tx: &Tx| {
                commands::redefine(tx, hub, id, new).await?;
                follow(tx, hub, &row.id).await
            };
            let subject = format!("The instance “{}” could not follow this edit, so nothing was changed", row.name);
            hub.store.rehearse(actor, rehearsal).await.map_err(|error| about(&subject, error).at("instances"))?;
        }
        hub.store.write(actor, async |tx| commands::edit(tx, hub, id, new).await).await?;
    }
    catch_up(hub, &actor.organization, id).await?;
    views::get(&hub.store.read(actor).await?, id).await
}

/// An edit that is part of a larger change, so its instances follow in the same transaction. Gives each of them as it
/// was and as it is.
pub async fn edit_at_once(tx: &Tx, hub: &Hub, id: &str, new: &NewTemplate) -> Result<Vec<(Job, Job)>> {
    let mut followers = Vec::new();
    if commands::redefine(tx, hub, id, new).await? {
        for row in attached_to(tx, id).order_by_asc(instance::Column::Id).all(tx).await? {
            let (before, subject) =
                (jobs::get(tx, &row.id).await?, format!("The instance “{}” cannot follow", row.name));
            Box::pin(follow(tx, hub, &row.id)).await.map_err(|error| about(&subject, error))?;
            followers.push((before, jobs::get(tx, &row.id).await?));
        }
    }
    Ok(followers)
}

/// Has the template's instances that are behind follow it. One that cannot stays behind, with the reason.
pub async fn catch_up(hub: &Hub, organization: &str, id: &str) -> Result<()> {
    let (editor, behind) = {
        let tx = hub.store.read(&Actor::system(organization)).await?;
        let behind = attached_to(&tx, id).filter(instance::Column::IsBehind.eq(true));
        (find(&tx, id).await?.updated_by, behind.order_by_asc(instance::Column::Id).all(&tx).await?)
    };
    let actor = Actor::user(organization, &editor);
    for row in &behind {
        match hub.store.write(&actor, async |tx| follow(tx, hub, &row.id).await).await {
            Err(Error::Refused(_, refusal)) => {
                let note = format!("It has not followed the last edit. {}", refusal.message);
                hub.store.write(&actor, async |tx| super::history::annotate(tx, &row.id, &note).await).await?;
            }
            other => other?,
        }
    }
    Ok(())
}

/// Its own values stay, but for those of parameters that are now static or gone.
async fn follow(tx: &Tx, hub: &Hub, job: &str) -> Result<()> {
    let Some(mut row) = attachment(tx, job).await? else { return Ok(()) };
    let template = find(tx, &row.template_id).await?;
    let declared = Plan::of_version(tx, &template.pipeline_id, Some(&template.version_id)).await?.document.parameters;
    let (mut own, fixed): (Parameters, Vec<String>) = (decode(&row.parameters)?, decode(&template.static_parameters)?);
    own.retain(|name, _| declared.contains_key(name) && !fixed.contains(name));
    let job = jobs::follow_template(tx, hub, job, &template.job(&row.suffix, &own)?).await?;
    row.mirror(tx, &job, &own)?;
    (row.is_behind, row.note) = (false, None);
    row.save(tx, "instance_followed").await
}
