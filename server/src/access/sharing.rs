//! Showing and replacing a thing's owner and shares.

use std::collections::BTreeSet;

use millrace_protocol::{Allowed, MAX_SHARES, Named, NewSharing, Permission, Role, Share, Sharing, Subject};
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::{permission, thing};
use super::register::{grant, permissions_on};
use super::standings;
use crate::error::{Error, Result};
use crate::security::{Rights, directory};
use crate::store::Tx;
use crate::{connections, engines, events, jobs, pipelines, schedules, sequences, templates, text};

pub async fn get(tx: &Tx, id: &str) -> Result<Sharing> {
    let (sharing, is_readable) = describe(tx, id).await?;
    if is_readable { Ok(sharing) } else { Err(missing()) }
}

pub async fn set(tx: &Tx, id: &str, new: &NewSharing) -> Result<Sharing> {
    tx.take_turn().await?;
    let before = get(tx, id).await?;
    check_may_share(&before)?;
    let owner = new.owner.as_ref().unwrap_or(&before.owner.id);
    if *owner != before.owner.id && !Rights::of(tx, &tx.actor.organization, owner).await?.is_active {
        return Err(Error::bad_request("The owner must be an active user of this organization.").at("owner"));
    }
    check_parties(tx, new).await?;

    tx.delete_all(permission::Entity).filter(permission::Column::ThingId.eq(id)).exec(tx).await?;
    grant(tx, id, owner, Allowed::ALL, true).await?;
    for share in new.shares.iter().filter(|share| share.with != *owner) {
        grant(tx, id, &share.with, share.allowed, false).await?;
    }
    // An owner who hands it over may be left with nothing, and still gets an answer.
    let (after, _) = describe(tx, id).await?;
    announce(tx, id, &before, &after).await?;
    Ok(after)
}

/// Also tells whether the acting user may read it.
async fn describe(tx: &Tx, id: &str) -> Result<(Sharing, bool)> {
    let row = tx.get(thing::Entity, id).await?.filter(|row| row.deleted_at.is_none()).ok_or_else(missing)?;
    let rights = tx.rights().await?;
    let standing = standings(tx, rights, [row.id.clone()].into()).await?.remove(id).ok_or_else(missing)?;
    let rows = permissions_on(tx, &row.governor_id).await?;
    let mut parties = directory::parties(tx, rows.iter().map(|row| row.party_id.clone()).collect()).await?;
    let (mut owner, mut shares) = (None, Vec::new());
    for row in rows {
        match parties.remove(&row.party_id) {
            Some(party) if row.is_owner => owner = Some(Named { id: party.id, name: party.name }),
            Some(with) => {
                shares.push(Share { with, allowed: Allowed { write: row.can_write, execute: row.can_execute } })
            }
            None => {}
        }
    }
    shares.sort_by_cached_key(|share| (!share.with.is_group, share.with.name.to_lowercase()));
    let (owner, follows) = (owner.ok_or(Error::Raced)?, Some(row.governor_id).filter(|governor| governor != id));
    let is_owner = owner.id == tx.user()? && rights.has(Role::needed(standing.governor, Permission::Write));
    let allows = |permission| standing.allows(rights, permission);
    let sharing = Sharing {
        subject: standing.subject,
        own: Allowed { write: allows(Permission::Write), execute: allows(Permission::Execute) },
        can_share: follows.is_none() && (is_owner || rights.is_administrator()),
        owner,
        shares,
        follows,
    };
    Ok((sharing, allows(Permission::Read)))
}

fn check_may_share(sharing: &Sharing) -> Result<()> {
    if sharing.follows.is_some() {
        let governor = match sharing.subject {
            Subject::Engine => "its deployment",
            Subject::Sla => "its topology",
            _ => "its template or its pipeline",
        };
        return Err(Error::conflict(format!(
            "This {} is shared as {governor} is. Share that.",
            sharing.subject.noun()
        )));
    }
    if !sharing.can_share {
        let (noun, role) = (sharing.subject.noun(), Role::needed(sharing.subject, Permission::Write).label());
        let owner = &sharing.owner.name;
        return Err(Error::forbidden(format!("Only the {noun}'s owner, {owner}, may share it, in the role {role}.")));
    }
    Ok(())
}

async fn check_parties(tx: &Tx, new: &NewSharing) -> Result<()> {
    if new.shares.len() > MAX_SHARES {
        return Err(Error::bad_request(format!("There can be {MAX_SHARES} shares. Use a group.")).at("shares"));
    }
    let known = directory::parties(tx, new.shares.iter().map(|share| share.with.clone()).collect()).await?;
    let mut seen = BTreeSet::new();
    for (at, share) in new.shares.iter().enumerate() {
        let fault = match known.get(&share.with) {
            None => "There is no user or group with that id.".to_owned(),
            Some(party) if !seen.insert(&party.id) => format!("{} is listed twice.", party.name),
            Some(_) => continue,
        };
        return Err(Error::bad_request(fault).at(format!("shares[{at}].with")));
    }
    Ok(())
}

async fn announce(tx: &Tx, id: &str, before: &Sharing, after: &Sharing) -> Result<()> {
    let worded = |Share { with, allowed }: &Share| {
        let (write, execute) =
            (if allowed.write { ", write" } else { "" }, if allowed.execute { ", execute" } else { "" });
        format!("{} (read{write}{execute})", with.name)
    };
    let shares: Vec<_> = after.shares.iter().map(worded).collect();
    let detail =
        format!("Owner: {}. Shared with: {}.", after.owner.name, text::or_none(shares.iter().map(String::as_str)));
    let name = name_of(tx, after.subject, id).await?;
    events::append_detailed(tx, after.subject, id, &name, "shared", &detail).await?;

    // Those who can no longer read it do not hear of that event, and their pages must let go of it.
    let remains = |id: &String| *id == after.owner.id || after.shares.iter().any(|share| share.with.id == *id);
    let former = before.shares.iter().map(|share| (&share.with.id, share.with.is_group));
    for (party, is_group) in former.chain([(&before.owner.id, false)]).filter(|(party, _)| !remains(party)) {
        events::signal(tx, if is_group { Subject::Group } else { Subject::User }, party, "unshared").await?;
    }
    Ok(())
}

async fn name_of(tx: &Tx, subject: Subject, id: &str) -> Result<String> {
    Ok(match subject {
        Subject::Pipeline => pipelines::name(tx, id).await?,
        Subject::Connection => connections::get(tx, id).await?.name,
        Subject::Job => jobs::get(tx, id).await?.name,
        Subject::Template => templates::get(tx, id).await?.name,
        Subject::Schedule => schedules::get(tx, id).await?.name,
        Subject::Sequence => sequences::get(tx, id).await?.name,
        Subject::Topology => crate::topologies::name(tx, id).await?,
        Subject::Sla => crate::slas::name(tx, id).await?,
        Subject::Subscription => crate::subscriptions::name(tx, id).await?,
        Subject::Report => crate::reports::name(tx, id).await?,
        Subject::Agent | Subject::Deployment => crate::provisioning::name(tx, id).await?,
        Subject::Engine => engines::get(tx, id).await?.profile.name,
        Subject::Alert | Subject::Token | Subject::User | Subject::Group | Subject::Organization => {
            return Err(missing());
        }
    })
}

fn missing() -> Error {
    Error::not_found("shared thing")
}
