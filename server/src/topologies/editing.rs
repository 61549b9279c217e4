//! Checking an edit of a map, and making it.

use std::collections::BTreeSet;

use millrace_model::Position;
use millrace_protocol::{
    MAX_TOPOLOGY_JOBS, MAX_TOPOLOGY_LINKS, MAX_TOPOLOGY_SYSTEMS, MapEdit, MapNodeType, TopologyMap,
};

use super::map::{Link, Map, System};
use super::sight::Sight;
use super::versions;
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, text};

const FARTHEST: u32 = 1_000_000;

/// The map that is proposed for these jobs.
pub async fn proposed(tx: &Tx, hub: &Hub, jobs: &[String]) -> Result<Map> {
    let mut map = Map::default();
    add_jobs(tx, hub, &mut map, jobs, "jobs").await?;
    Ok(map)
}

/// Gives what to write in the audit trail.
pub async fn apply(tx: &Tx, hub: &Hub, topology: &str, map: &mut Map, edit: &MapEdit) -> Result<String> {
    let sight = Sight::of(tx, hub, map).await?;
    let seen = Seen(sight.view(map));
    let done = match edit {
        MapEdit::AddJobs { jobs } => {
            add_jobs(tx, hub, map, jobs, "edit.jobs").await?;
            "Added jobs"
        }
        MapEdit::AddSystem { name, kind, at } => {
            let (name, location) = (checked_name(name)?, "Added by hand".to_owned());
            let at = at.map(|at| checked_position(at, "edit.at")).transpose()?;
            map.is_placed_by_hand |= at.is_some();
            map.add_system(System { kind: *kind, name, location, found_in: None, is_named_by_hand: true }, at);
            "Added a system"
        }
        MapEdit::Remove { nodes } => {
            nodes.iter().try_for_each(|id| seen.node(id, "edit.nodes").map(drop))?;
            BTreeSet::from_iter(nodes).into_iter().for_each(|id| map.remove(id));
            map.sweep();
            "Removed jobs or systems"
        }
        MapEdit::Link { from, to } => {
            seen.pair((from, "edit.from"), (to, "edit.to"))?;
            map.link(Link { from: from.clone(), to: to.clone(), ends: BTreeSet::new() });
            "Added a link"
        }
        MapEdit::Unlink { from, to } => {
            seen.pair((from, "edit.from"), (to, "edit.to"))?;
            map.unlink(|link| link.from == *from && link.to == *to);
            map.sweep();
            "Removed a link"
        }
        MapEdit::Merge { system, into } => {
            seen.pair((system, "edit.system"), (into, "edit.into"))?;
            seen.system(system, "edit.system").and(seen.system(into, "edit.into"))?;
            map.merge(system, into);
            "Merged two systems"
        }
        MapEdit::Rename { system, name } => {
            seen.system(system, "edit.system")?;
            if let Some(system) = map.node_mut(system).and_then(|node| node.system.as_mut()) {
                (system.name, system.is_named_by_hand) = (checked_name(name)?, true);
            }
            "Renamed a system"
        }
        MapEdit::Move { node, to } => {
            let to = checked_position(*to, "edit.to")?;
            map.node_mut(node).ok_or_else(|| missing("edit.node"))?.at = Some(to);
            map.is_placed_by_hand = true;
            "Moved a job or a system"
        }
        MapEdit::Arrange => {
            map.arrange();
            "Arranged the map"
        }
        MapEdit::Match => {
            sight.mend(map);
            "Matched the map to its jobs"
        }
        MapEdit::Restore { version } => {
            *map = versions::map_of(tx, topology, *version).await?;
            return Ok(format!("Restored version {version}"));
        }
    };
    check_size(map, "edit")?;
    map.make_room();
    Ok(done.to_owned())
}

async fn add_jobs(tx: &Tx, hub: &Hub, map: &mut Map, jobs: &[String], field: &str) -> Result<()> {
    map.add_jobs(jobs.iter().cloned());
    check_size(map, field)?;
    let sight = Sight::of(tx, hub, map).await?;
    sight.require(jobs, field)?;
    sight.draw(map);
    check_size(map, field)?;
    map.make_room();
    Ok(())
}

fn check_size(map: &Map, field: &str) -> Result<()> {
    let jobs = map.jobs().len();
    let sizes = [
        (jobs, MAX_TOPOLOGY_JOBS, "jobs"),
        (map.nodes.len() - jobs, MAX_TOPOLOGY_SYSTEMS, "systems"),
        (map.links.len(), MAX_TOPOLOGY_LINKS, "links"),
    ];
    let Some((size, most, things)) = sizes.into_iter().find(|(size, most, _)| size > most) else {
        return Ok(());
    };
    let message = format!("This map would have {size} {things}, and {most} is the most. Split it in two.");
    Err(Error::bad_request(message).at(field))
}

fn checked_name(name: &str) -> Result<String> {
    text::name("name", name).map_err(|error| error.at("edit.name"))
}

fn checked_position(at: Position, field: &str) -> Result<Position> {
    if at.x.unsigned_abs().max(at.y.unsigned_abs()) > FARTHEST {
        return Err(Error::bad_request(format!("A position is at most {FARTHEST} from 0, each way.")).at(field));
    }
    Ok(at)
}

fn missing(field: &str) -> Error {
    Error::bad_request("The map has no such job or system. Someone may have removed it.").at(field)
}

/// The map before the edit, as its editor sees it.
struct Seen(TopologyMap);

impl Seen {
    fn node(&self, id: &str, field: &str) -> Result<MapNodeType> {
        self.0.node(id).map(|node| node.node_type).ok_or_else(|| missing(field))
    }

    fn pair(&self, (one, first): (&str, &str), (other, second): (&str, &str)) -> Result<()> {
        self.node(one, first).and(self.node(other, second))?;
        if one == other {
            Err(Error::bad_request("These are one and the same. Choose another.").at(second))
        } else {
            Ok(())
        }
    }

    fn system(&self, id: &str, field: &str) -> Result<()> {
        match self.node(id, field)? {
            MapNodeType::System => Ok(()),
            MapNodeType::HiddenSystem => Err(Error::forbidden("This system's jobs are not shared with you.").at(field)),
            _ => Err(Error::bad_request("This is a job. Choose a system.").at(field)),
        }
    }
}
