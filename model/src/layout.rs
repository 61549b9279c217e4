//! Automatic placement: columns by depth, each stage as level as it can be with those that feed it.

use crate::{Graph, Pipeline, Position};

/// The size of a stage's card on the canvas, which layout leaves room for.
pub const STAGE_WIDTH: i32 = 184;
pub const STAGE_HEIGHT: i32 = 64;
/// A link runs level with its source, and bends to its target only within this distance of it.
pub const LINK_BEND: i32 = 88;

const COLUMN_PITCH: i32 = STAGE_WIDTH + 56;
const ROW_PITCH: i32 = STAGE_HEIGHT + 56;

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
        let position = |at: usize| Position { x: depths[at] * COLUMN_PITCH, y: rows[at] * ROW_PITCH };
        self.layout = self.stages.iter().enumerate().map(|(at, stage)| (stage.id.clone(), position(at))).collect();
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
