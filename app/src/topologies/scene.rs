//! A map as the canvas draws it.

use icondata_lu::{
    LuBox, LuCloud, LuDatabase, LuFolder, LuGlobe, LuKeyRound, LuLock, LuMail, LuRadio, LuSearch, LuTrash2, LuWorkflow,
};
use millrace_model::{MAIN_OUTPUT, PlaceKind, Port, Role};
use millrace_protocol::{MapLink, MapNode, MapNodeType, TopologyMap};

use crate::canvas::{Card, Curve, Face, Link, Scene, Wire};

/// About as many letters as the two lines of a card's title hold.
const TITLE_LETTERS: usize = 28;

pub const KINDS: [(PlaceKind, &str, icondata_core::Icon); 9] = [
    (PlaceKind::Other, "Other", LuBox),
    (PlaceKind::Table, "Table", LuDatabase),
    (PlaceKind::Topic, "Topic", LuRadio),
    (PlaceKind::Folder, "Folder", LuFolder),
    (PlaceKind::Bucket, "Bucket", LuCloud),
    (PlaceKind::Index, "Index", LuSearch),
    (PlaceKind::Keys, "Keys", LuKeyRound),
    (PlaceKind::Endpoint, "Endpoint", LuGlobe),
    (PlaceKind::Mail, "Mail", LuMail),
];

pub fn scene_of(map: &TopologyMap, is_flowing: &dyn Fn(&MapLink) -> bool) -> Scene {
    let mut scene = Scene::default();
    for node in &map.nodes {
        let has_input = map.links.iter().any(|link| link.to == node.id);
        let (face, outputs) = (Face { title: short_name(node), ..face_of(node) }, vec![MAIN_OUTPUT.to_owned()]);
        scene
            .cards
            .insert(node.id.clone(), Card { face, corner: node.at.into(), has_input, outputs, ..Card::default() });
    }
    for own in &map.links {
        let link = link_of(own);
        let Some((from, to)) = scene.output_point(&link.from).zip(scene.cards.get(&link.to)) else { continue };
        let curve = Curve { from, to: to.input_point() };
        let wire = Wire { curve, own: Some(link.clone()), is_flowing: is_flowing(own), ..Wire::default() };
        scene.links.insert(link, wire);
    }
    scene
}

pub fn link_of(link: &MapLink) -> Link {
    Link { from: Port::main(&link.from), to: link.to.clone() }
}

pub fn face_of(node: &MapNode) -> Face {
    let of_kind = KINDS.iter().find(|(kind, ..)| Some(*kind) == node.kind).map_or(LuBox, |(.., icon)| *icon);
    let (icon, role, label) = match node.node_type {
        MapNodeType::Job => (LuWorkflow, Some(Role::Processor), format!("Job · {}", node.detail)),
        MapNodeType::System if node.detail == node.name => (of_kind, Some(Role::Origin), "System".to_owned()),
        MapNodeType::System => (of_kind, Some(Role::Origin), node.detail.clone()),
        MapNodeType::HiddenJob | MapNodeType::HiddenSystem => (LuLock, None, node.detail.clone()),
        MapNodeType::DeletedJob => (LuTrash2, None, node.detail.clone()),
    };
    Face { title: node.name.clone(), label, role, icon: Some(icon.data.to_owned()) }
}

/// The end of a long path says more than its start.
fn short_name(node: &MapNode) -> String {
    let fits = |text: &&str| text.chars().count() <= TITLE_LETTERS;
    let mut tails = node.name.match_indices('/').map(|(at, _)| &node.name[at..]);
    match tails.find(fits).filter(|_| node.kind.is_some() && !fits(&node.name.as_str())) {
        Some(tail) => format!("…{tail}"),
        None => node.name.clone(),
    }
}
