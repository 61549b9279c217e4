//! Whether the server and the role are set up for this.

use millrace_stage::SettingError;

use super::login::Purpose;
use super::slot::Slot;
use super::tables::{Listed, members};
use super::wire::Wire;
use super::{Plan, Start};

/// The first that can publish a partitioned table.
const OLDEST_VERSION: u32 = 13_00_00;

pub async fn check(plan: &Plan) -> Result<(), SettingError> {
    let mut wire = plan.server.connect_checked(Purpose::Replication).await?;
    let verdict = inspect(plan, &mut wire).await;
    wire.close().await;
    verdict
}

async fn inspect(plan: &Plan, wire: &mut Wire) -> Result<(), SettingError> {
    let query = "SELECT current_setting('server_version_num'), current_setting('wal_level'),
        pg_catalog.has_database_privilege(current_database(), 'CREATE')";
    let [version, level, may_create] = wire.row(query).await.map_err(|failure| failure.at("url"))?;
    if version.parse().is_ok_and(|version: u32| version < OLDEST_VERSION) {
        return Err(fault("url", "Reading changes needs PostgreSQL 13 or later.".to_owned()));
    }
    if level != "logical" {
        return Err(fault(
            "url",
            format!("The server's wal_level is {level}. Set it to logical, and restart the server."),
        ));
    }
    let slot = Slot::find(wire, &plan.slot).await.map_err(|failure| failure.at("slot"))?;
    slot.as_ref().map_or(Ok(()), |slot| slot.check_kind(&plan.slot))?;

    let is_managed = plan.selection.publication.is_none();
    let mut published = std::collections::HashSet::new();
    for name in plan.selection.publications(&plan.slot) {
        let problem = match members(wire, &name).await.map_err(|failure| failure.at("publication"))? {
            Some(tables) => {
                published.extend(tables);
                continue;
            }
            None if !is_managed => format!("The database has no publication {name}."),
            None if slot.is_some() => {
                format!(
                    "The slot {} has no publication {name}. Name the one that it was made for, or drop it.",
                    plan.slot
                )
            }
            None if may_create != "t" => {
                "The role needs CREATE on the database to make a publication. Or name one.".to_owned()
            }
            None => continue,
        };
        return Err(fault("publication", problem));
    }

    let tables = plan.selection.list(wire).await.map_err(|failure| failure.at("tables"))?;
    if tables.is_empty() && plan.selection.has_patterns() {
        let place = if is_managed { "database" } else { "publication" };
        return Err(SettingError::new("tables", format!("No table in the {place} matches.")).with_code("JDBC_66"));
    }
    let cannot_be_added = |table: &&Listed| is_managed && !table.is_owned && !published.contains(&table.name);
    if let Some(Listed { name, .. }) = tables.iter().find(cannot_be_added) {
        return Err(fault(
            "publication",
            format!("Only its owner can publish {name}. Have them make a publication, and name it."),
        ));
    }
    match tables.iter().find(|table| matches!(plan.start, Start::Snapshot) && !table.is_readable) {
        Some(Listed { name, .. }) => Err(fault("user", format!("The role needs SELECT on {name} for the snapshot."))),
        None => Ok(()),
    }
}

fn fault(field: &str, message: String) -> SettingError {
    SettingError::new(field, message).with_code("JDBC_413")
}
