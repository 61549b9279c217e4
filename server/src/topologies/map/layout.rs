//! The order of a map's nodes, and their places on the canvas.

use std::collections::{HashMap, HashSet};

use millrace_model::{Pipeline, Port, Position, STAGE_GAP, STAGE_HEIGHT, Stage};

use super::Map;

impl Map {
    /// The ids of its nodes, each before those that it feeds. A cycle is cut where it comes back.
    pub fn order(&self) -> Vec<&str> {
        let mut onward = HashMap::<&str, Vec<&str>>::new();
        self.links.iter().for_each(|link| onward.entry(&link.from).or_default().push(&link.to));
        let fed: HashSet<&str> = self.links.iter().map(|link| &*link.to).collect();
        let ids = self.nodes.iter().map(|node| &*node.id);
        // Backwards, since what is finished first comes last.
        let starts = ids.clone().rev().filter(|id| !fed.contains(id)).chain(ids);
        let (mut seen, mut finished) = (HashSet::new(), Vec::new());
        for start in starts {
            let mut trail = Vec::from_iter(seen.insert(start).then_some(start));
            while let Some(&last) = trail.last() {
                match onward.get_mut(last).and_then(Vec::pop) {
                    Some(next) => trail.extend(seen.insert(next).then_some(next)),
                    None => finished.extend(trail.pop()),
                }
            }
        }
        finished.reverse();
        finished
    }

    pub fn arrange(&mut self) {
        self.is_placed_by_hand = false;
        self.nodes.iter_mut().for_each(|node| node.at = None);
        self.place_new_nodes();
    }

    /// Arranges it all, unless someone has placed a node: the new ones then go below the others.
    pub fn make_room(&mut self) {
        if self.is_placed_by_hand { self.place_new_nodes() } else { self.arrange() }
    }

    fn place_new_nodes(&mut self) {
        let layout = self.as_pipeline().layout;
        let bottom = self.nodes.iter().filter_map(|node| Some(node.at?.y + STAGE_HEIGHT + 2 * STAGE_GAP)).max();
        let new = self.nodes.iter().filter(|node| node.at.is_none());
        let shift = bottom.unwrap_or(0) - new.map(|node| layout[&node.id].y).min().unwrap_or(0);
        for node in &mut self.nodes {
            let Position { x, y } = layout[&node.id];
            node.at.get_or_insert(Position { x, y: y + shift });
        }
    }

    /// Arranged as the designer would, without the links that close a cycle.
    fn as_pipeline(&self) -> Pipeline {
        let order = self.order();
        let ranks: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let mut stages: Vec<_> = order.iter().map(|id| Stage::new(*id, "")).collect();
        for link in self.links.iter().filter(|link| ranks[&*link.from] < ranks[&*link.to]) {
            let fed: &mut Stage = &mut stages[ranks[&*link.to]];
            fed.inputs.push(Port::main(&link.from));
        }
        let mut pipeline = Pipeline { stages, ..Pipeline::new("") };
        pipeline.arrange();
        // A job has its status above it as well as its counts below, so rows are a third further apart.
        pipeline.layout.values_mut().for_each(|at| at.y += at.y / 3);
        pipeline
    }
}
