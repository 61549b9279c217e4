//! Which places are one system, which readers get what a writer writes, and what to call a place.

mod names;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use millrace_model::{ANY, Flow, Place, PlaceKind, PlaceName};

use super::survey::JobEnd;
use crate::text::{MAX_NAME_CHARS, tamed_within};
use names::{Pattern, globs_meet};

/// One system, with its jobs.
pub struct Meeting<'a> {
    /// Those that write to it or, if none does, those that read just this. There is at least one.
    pub owners: Vec<&'a JobEnd>,
    /// Those that read what its owners write.
    pub readers: Vec<&'a JobEnd>,
}

/// A reader of many tables meets each one that is written, so that it does not make them one system.
pub fn meetings<'a>(ends: impl IntoIterator<Item = &'a JobEnd>) -> Vec<Meeting<'a>> {
    let (writers, readers): (Vec<_>, Vec<_>) = ends.into_iter().partition(|end| end.flow == Flow::Writes);
    let mut written = alike(writers);
    let shapes = |meeting: &Meeting<'a>| {
        let mut places: Vec<_> = meeting.owners.iter().map(|owner| &owner.place).collect();
        places.dedup();
        places.into_iter().map(Shape::of).collect::<Vec<_>>()
    };
    let (targets, mut unmet): (Vec<_>, _) = (written.iter().map(shapes).collect(), Vec::new());
    for reader in readers {
        let (shape, mut has_met) = (Shape::of(&reader.place), false);
        for (meeting, _) in written.iter_mut().zip(&targets).filter(|(_, all)| all.iter().any(|it| shape.gets(it))) {
            meeting.readers.push(reader);
            has_met = true;
        }
        unmet.extend((!has_met).then_some(reader));
    }
    written.into_iter().chain(alike(unmet)).collect()
}

fn alike(ends: Vec<&JobEnd>) -> Vec<Meeting<'_>> {
    let (mut meetings, mut by_name) = (Vec::<Meeting>::new(), HashMap::<_, Vec<usize>>::new());
    for end in ends {
        let place = &end.place;
        let path: Vec<_> = trunk(place).iter().map(|name| folded(place, name)).collect();
        let named_so = by_name.entry((place.kind, place.product, path)).or_default();
        match named_so.iter().find(|&&at| !is_vague(place) && share_a_server(&meetings[at].owners[0].place, place)) {
            Some(&at) => meetings[at].owners.push(end),
            None => {
                named_so.push(meetings.len());
                meetings.push(Meeting { owners: vec![end], readers: Vec::new() });
            }
        }
    }
    meetings
}

/// A place, made ready to be compared with many.
struct Shape<'a> {
    place: &'a Place,
    path: Vec<Pattern>,
    except: Vec<Vec<Pattern>>,
    trunk: usize,
    is_vague: bool,
}

impl<'a> Shape<'a> {
    fn of(place: &'a Place) -> Self {
        let patterns = |path: &Vec<PlaceName>| path.iter().map(|name| Pattern::new(folded(place, name))).collect();
        let (path, except) = (patterns(&place.path), place.except.iter().map(patterns).collect());
        Self { place, path, except, trunk: trunk(place).len(), is_vague: is_vague(place) }
    }

    /// Whether a reader of this may get what is written to the other.
    fn gets(&self, written: &Self) -> bool {
        let (own, other) = (self.place, written.place);
        let reaches = own.is_deep || self.path.len() >= written.trunk;
        let leaves_out = |path: &Vec<Pattern>| path.iter().zip(&written.path).all(|(it, name)| it.covers(name));
        own.kind == other.kind
            && reaches
            && self.path.len() <= written.path.len()
            && !(self.is_vague || written.is_vague)
            && self.path.iter().zip(&written.path).rev().all(|(own, other)| own.meets(other))
            && own.product == other.product
            && share_a_server(own, other)
            && !self.except.iter().any(leaves_out)
    }
}

/// The path without the folders at its end that a date or a record names.
fn trunk(place: &Place) -> &[PlaceName] {
    let has_folders = matches!(place.kind, PlaceKind::Folder | PlaceKind::Bucket);
    let varies = |name: &&PlaceName| has_folders && text_of(name).contains(ANY);
    &place.path[..place.path.len() - place.path.iter().rev().take_while(varies).count()]
}

/// A folder of which no name is known could be any, so it is taken for none.
fn is_vague(place: &Place) -> bool {
    place.kind == PlaceKind::Folder
        && !place.path.is_empty()
        && place.path.iter().all(|name| matches!(text_of(name), "" | ANY))
}

fn share_a_server(a: &Place, b: &Place) -> bool {
    let servers = |place: &Place| {
        if place.servers.is_empty() { vec![String::new()] } else { place.servers.clone() }
    };
    a.servers == b.servers || servers(a).iter().any(|one| servers(b).iter().any(|other| globs_meet(one, other)))
}

/// Databases fold the case of names, each in its own way.
fn folded(place: &Place, name: &PlaceName) -> PlaceName {
    match name {
        PlaceName::Text(text) if place.kind == PlaceKind::Table => text.to_lowercase().into(),
        PlaceName::Regex(regex) if place.kind == PlaceKind::Table => PlaceName::Regex(format!("(?i){regex}")),
        name => name.clone(),
    }
}

fn text_of(name: &PlaceName) -> &str {
    let (PlaceName::Text(text) | PlaceName::Regex(text)) = name;
    text
}

/// Its name, and where it is. `connection` is the name of the one that its address comes from.
pub fn words_for(place: &Place, connection: Option<&str>) -> (String, String) {
    let separator = if place.kind == PlaceKind::Table { "." } else { "/" };
    let joined = |names: &[PlaceName]| names.iter().map(text_of).collect::<Vec<_>>().join(separator);
    let (implied, own) = trunk(place).split_at(place.implied.min(trunk(place).len()));
    let servers: Vec<_> = place.servers.iter().map(String::as_str).filter(|server| *server != ANY).collect();
    let address = connection.map_or_else(|| vec![servers.join(", "), joined(implied)], |name| vec![name.to_owned()]);
    let mut parts: Vec<_> = [place.product.to_owned()].into_iter().chain(address).collect();
    parts.retain(|part| !part.is_empty());
    let name = match joined(own) {
        _ if is_vague(place) => "A folder that a run decides".to_owned(),
        name if name.is_empty() => parts.get(1).or(parts.first()).cloned().unwrap_or_default(),
        name => name,
    };
    (tamed_within(&name, MAX_NAME_CHARS), tamed_within(&parts.join(" · "), MAX_NAME_CHARS))
}
