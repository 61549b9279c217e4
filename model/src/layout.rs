//! Automatic placement: columns by depth, each stage as level as it can be with those that feed it.

use std::collections::{HashMap, HashSet};

use crate::{Graph, Pipeline, Position};

/// The size of a stage's card on the canvas, which layout leaves room for.
pub const STAGE_WIDTH: i32 = 184;
pub const STAGE_HEIGHT: i32 = 64;
/// A link runs level with its source, and bends to its target only within this distance of it.
pub const LINK_BEND: i32 = 88;
/// From one output of a card to the next.
pub const PORT_PITCH: i32 = 24;
/// Between neighbouring cards.
pub const STAGE_GAP: i32 = 56;

const COLUMN_PITCH: i32 = STAGE_WIDTH + STAGE_GAP;

/// A card grows to hold its outputs.
pub fn stage_height(outputs: usize) -> i32 {
    STAGE_HEIGHT.max(i32::from(u16::try_from(outputs).unwrap_or(u16::MAX)) * PORT_PITCH + 8)
}

impl Pipeline {
    /// Gives every stage a new position.
    pub fn arrange(&mut self) {
        let graph = Graph::of(self);
        let mut depths = vec![0; self.stages.len()];
        for stage in graph.order() {
            depths[stage] = graph.predecessors(stage).iter().map(|&before| depths[before] + 1).max().unwrap_or(0);
        }
        let mut rows = vec![0; self.stages.len()];
        for depth in 0..=depths.iter().copied().max().unwrap_or(0) {
            let wanted_row = |stage: usize| graph.predecessors(stage).iter().map(|&before| rows[before]).min();
            let column = (0..depths.len()).filter(|&stage| depths[stage] == depth);
            let mut column: Vec<_> = column.map(|stage| (wanted_row(stage).unwrap_or(0), stage)).collect();
            // Numbered outputs are drawn in order and above any other, so their links do not cross.
            let output_number = |stage: usize| self.stages[stage].inputs.first()?.output.parse::<u32>().ok();
            column.sort_by_key(|&(wanted, stage)| (wanted, output_number(stage).unwrap_or(u32::MAX)));
            let mut free_row = 0;
            for (wanted, stage) in column {
                rows[stage] = wanted.max(free_row);
                // A link that skips columns runs along its source's row, so that row stays clear.
                while depths.iter().enumerate().any(|(later, &later_depth)| {
                    let passes = |&before: &usize| depths[before] < depth && rows[before] == rows[stage];
                    later_depth > depth && graph.predecessors(later).iter().any(passes)
                }) {
                    rows[stage] += 1;
                }
                free_row = rows[stage] + 1;
            }
        }
        let tops = self.tops_of(&rows);
        let position = |at: usize| Position { x: depths[at] * COLUMN_PITCH, y: tops[rows[at]] };
        self.layout = self.stages.iter().enumerate().map(|(at, stage)| (stage.id.clone(), position(at))).collect();
    }

    /// Where each row starts, given the row of each stage. A card with many outputs makes its row taller.
    fn tops_of(&self, rows: &[usize]) -> Vec<i32> {
        let mut outputs = HashMap::<&str, HashSet<&str>>::new();
        for port in self.stages.iter().flat_map(|stage| &stage.inputs) {
            outputs.entry(&port.stage).or_default().insert(&port.output);
        }
        let mut heights = vec![STAGE_HEIGHT; rows.iter().max().map_or(0, |last| last + 1)];
        for (stage, &row) in self.stages.iter().zip(rows) {
            heights[row] = heights[row].max(stage_height(outputs.get(stage.id.as_str()).map_or(0, HashSet::len)));
        }
        heights.iter().scan(0, |top, height| Some(std::mem::replace(top, *top + height + STAGE_GAP))).collect()
    }

    /// After a splice: puts the stage clear of its source, and moves its target and all beyond that out of its way.
    pub fn make_room(&mut self, source: &str, id: &str, target: &str) {
        let left_of = |id| self.layout.get(id).map(|at: &Position| at.x);
        let (Some(before), Some(own), Some(after)) = (left_of(source), left_of(id), left_of(target)) else { return };
        if after <= before {
            return;
        }
        let nearest = before.saturating_add(COLUMN_PITCH);
        let own = own.min(after.saturating_sub(COLUMN_PITCH)).max(nearest);
        let shortfall = own.saturating_add(COLUMN_PITCH).saturating_sub(after).max(0);
        for (stage, at) in &mut self.layout {
            if stage == id {
                at.x = own;
            } else if at.x >= after {
                at.x = at.x.saturating_add(shortfall);
            }
        }
    }

    /// Arranges the pipeline if a stage has no position, as in a hand-written file, or if two cards would overlap.
    pub fn arrange_if_needed(&mut self) {
        let placed: Option<Vec<_>> = self.stages.iter().map(|stage| self.layout.get(&stage.id)).collect();
        let overlap = |a: &Position, b: &Position| {
            a.x.abs_diff(b.x) < STAGE_WIDTH.unsigned_abs() && a.y.abs_diff(b.y) < STAGE_HEIGHT.unsigned_abs()
        };
        let clear =
            |all: Vec<&Position>| (0..all.len()).all(|at| !all[..at].iter().any(|other| overlap(all[at], other)));
        if !placed.is_some_and(clear) {
            self.arrange();
        }
    }

    /// Arranges the pipeline if that leaves fewer links running behind cards.
    pub fn arrange_if_tangled(&mut self) {
        let (tangles, drawn) = (self.tangles(), self.layout.clone());
        if tangles > 0 {
            self.arrange();
            if self.tangles() >= tangles {
                self.layout = drawn;
            }
        }
    }

    /// How many links run behind a card, if each leaves and arrives halfway down one.
    fn tangles(&self) -> usize {
        let is_hidden = |&(from, to): &(&Position, &Position)| {
            let (left, top) = (f64::from(from.x) + f64::from(STAGE_WIDTH), f64::from(from.y));
            let (run, drop) = (f64::from(to.x) - left, f64::from(to.y) - top);
            (1..40).map(|step| run * f64::from(step) / 40.0).any(|along| {
                let bent = (1.0 - (run - along) / run.min(LINK_BEND.into())).clamp(0.0, 1.0);
                let y = top + f64::from(STAGE_HEIGHT / 2) + drop * bent * bent * (3.0 - 2.0 * bent);
                let spans = |start: i32, length: i32, at: f64| (0.0..length.into()).contains(&(at - f64::from(start)));
                let covers =
                    |card: &Position| spans(card.x, STAGE_WIDTH, left + along) && spans(card.y, STAGE_HEIGHT, y);
                self.layout.values().any(covers)
            })
        };
        let links = self.stages.iter().flat_map(|stage| stage.inputs.iter().map(move |port| (&port.stage, &stage.id)));
        links.filter_map(|(from, to)| self.layout.get(from).zip(self.layout.get(to))).filter(is_hidden).count()
    }
}
