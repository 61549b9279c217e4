//! Positions for stages that were written rather than drawn. No stage that has one is moved.

use crate::{Graph, Pipeline, Position, STAGE_HEIGHT, STAGE_WIDTH};

const GAP: i32 = 56;

pub(super) fn place_stages(pipeline: &mut Pipeline, before: &Pipeline) {
    let Pipeline { stages, layout, .. } = pipeline;
    layout.retain(|id, _| stages.iter().any(|stage| stage.id == *id));
    for (at, stage) in stages.iter().enumerate() {
        // While an id is being retyped, its stage stays where it was.
        let renamed = before.stages.get(at).filter(|old| stages.iter().all(|stage| stage.id != old.id));
        let known = before.layout.get(&stage.id).or_else(|| before.layout.get(&renamed?.id));
        if let Some(position) = known {
            layout.entry(stage.id.clone()).or_insert(*position);
        }
    }
    // The stages of a cycle are in no order, so they come last.
    for at in Graph::of(pipeline).order().into_iter().chain(0..pipeline.stages.len()) {
        let stage = &pipeline.stages[at];
        if pipeline.layout.contains_key(&stage.id) {
            continue;
        }
        let feeder = stage.inputs.iter().find_map(|port| pipeline.layout.get(&port.stage));
        let beside = |feeder: &Position| Position { x: feeder.x.saturating_add(STAGE_WIDTH + GAP), y: feeder.y };
        let position = free_position(pipeline, feeder.map(beside).unwrap_or_default());
        pipeline.layout.insert(stage.id.clone(), position);
    }
}

/// The first at or under `wanted`.
fn free_position(pipeline: &Pipeline, wanted: Position) -> Position {
    let is_free = |at: &Position| {
        pipeline.layout.values().all(|other| {
            at.x.abs_diff(other.x) >= STAGE_WIDTH.unsigned_abs()
                || at.y.abs_diff(other.y) >= STAGE_HEIGHT.unsigned_abs()
        })
    };
    let lower = |at: &Position| Some(Position { y: at.y.checked_add(STAGE_HEIGHT + GAP)?, ..*at });
    std::iter::successors(Some(wanted), lower).find(is_free).unwrap_or(wanted)
}
