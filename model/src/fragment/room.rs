//! Makes room on the canvas for the stages of opened boxes.

use indexmap::IndexMap;

use crate::{Pipeline, Position, STAGE_HEIGHT, STAGE_WIDTH};

type Layout = IndexMap<String, Position>;

/// The positions of a fragment's stages, counted from their top left corner.
pub(super) fn drawing_of(fragment: &mut Pipeline) -> Layout {
    if fragment.stages.iter().any(|stage| !fragment.layout.contains_key(&stage.id)) {
        fragment.arrange();
    }
    let placed = || fragment.stages.iter().filter_map(|stage| Some((&stage.id, fragment.layout.get(&stage.id)?)));
    let left = placed().map(|(_, at)| at.x).min().unwrap_or(0);
    let top = placed().map(|(_, at)| at.y).min().unwrap_or(0);
    let from_corner = |at: &Position| Position { x: at.x.saturating_sub(left), y: at.y.saturating_sub(top) };
    placed().map(|(id, at)| (id.clone(), from_corner(at))).collect()
}

/// Puts each drawing where its box was. What lay beyond a box, to the right or below, still lies beyond its stages.
pub(super) fn insert(layout: &mut Layout, drawings: &[(String, Layout)]) {
    let across = Stretch::new(layout, drawings, |at| at.x, STAGE_WIDTH);
    let down = Stretch::new(layout, drawings, |at| at.y, STAGE_HEIGHT);
    for at in layout.values_mut() {
        *at = Position { x: at.x.saturating_add(across.shift(at.x)), y: at.y.saturating_add(down.shift(at.y)) };
    }
    for (box_id, drawing) in drawings {
        let Some(corner) = layout.shift_remove(box_id) else { continue };
        let place = |at: &Position| Position { x: corner.x.saturating_add(at.x), y: corner.y.saturating_add(at.y) };
        layout.extend(drawing.iter().map(|(id, at)| (id.clone(), place(at))));
    }
}

/// Along one axis: the far edge of each box, and how far everything from there on must move.
struct Stretch(Vec<(i32, i32)>);

impl Stretch {
    fn new(layout: &Layout, drawings: &[(String, Layout)], axis: fn(&Position) -> i32, card: i32) -> Self {
        let growth = |drawing: &Layout| drawing.values().map(axis).max().unwrap_or(0);
        let boxes = drawings.iter().filter_map(|(id, drawing)| Some((axis(layout.get(id)?), growth(drawing))));
        let mut boxes: Vec<_> = boxes.collect();
        boxes.sort_unstable();
        let mut stretch = Self(Vec::new());
        for (start, growth) in boxes {
            stretch.0.push((start.saturating_add(card), stretch.shift(start).saturating_add(growth)));
        }
        stretch
    }

    fn shift(&self, at: i32) -> i32 {
        self.0.iter().filter(|(edge, _)| *edge <= at).map(|&(_, shift)| shift).max().unwrap_or(0)
    }
}
