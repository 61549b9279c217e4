//! What is drawn over the cards: the things in hand, and the pop-up menu of the selection.

use leptos::prelude::*;

use super::Board;
use super::actions::Action;
use super::gesture::Gesture;
use crate::canvas::{CARD_SIZE, CardFace, Curve, Face, Point};
use crate::designer::commands::CommandButton;

/// In pixels: the menu's height, and how far its middle stays from the canvas's sides.
const MENU_HEIGHT: f64 = 32.0;
const MENU_REACH: f64 = 84.0;
/// How far a stage's error mark stands above its card.
const MARK_HEIGHT: f64 = 10.0;

/// The link that is being drawn, and why the stage under it would refuse it.
#[component]
pub fn LooseLink(board: Board) -> impl IntoView {
    let Board { hand, viewport, .. } = board;
    move || {
        let Gesture::Link { from } = hand.doing.get()? else { return None };
        let (scene, aim, zoom) = (board.scene.read(), hand.aim.get(), viewport.camera().zoom);
        let refusal = aim.as_ref().and_then(|aim| aim.refusal);
        let snapped = aim.filter(|_| refusal.is_none()).and_then(|aim| scene.cards.get(&aim.card));
        let to = snapped.map_or_else(|| viewport.to_scene(hand.at.get()), |card| card.input_point());
        let curve = Curve { from: scene.output_point(&from)?, to };
        let unscaled = format!("{} scale({})", to.translation(), 1.0 / zoom);
        let reason = refusal.map(|refusal| {
            view! { <div class="link-refusal" style:transform=unscaled><p>{refusal.to_string()}</p></div> }
        });
        Some(view! {
            <svg class="links loose" class:refused=refusal.is_some()><path class="link-line" d=curve.svg_path() /></svg>
            {reason}
        })
    }
}

/// The area that is being selected.
#[component]
pub fn Marquee(board: Board) -> impl IntoView {
    move || {
        let (area, camera) = (board.hand.area.get()?, board.viewport.camera());
        let (corner, size) = (camera.to_frame(area.corner), area.size.scaled(camera.zoom));
        let place = format!("transform: {}; width: {}px; height: {}px", corner.translation(), size.x, size.y);
        Some(view! { <div class="marquee" style=place></div> })
    }
}

/// The card that follows the pointer from the library.
#[component]
pub fn Ghost(board: Board) -> impl IntoView {
    let transform = move || {
        let corner = board.hand.at.get() - CARD_SIZE.scaled(0.5);
        format!("{} scale({})", corner.translation(), board.viewport.camera().zoom)
    };
    move || {
        let Gesture::Place(definition) = board.hand.doing.get()? else { return None };
        Some(
            view! { <div class="stage ghost" style:transform=transform><CardFace face=Face::of_type(&definition) /></div> },
        )
    }
}

/// Floats above the selection, or below it where there is no room.
#[component]
pub fn SelectionMenu(board: Board) -> impl IntoView {
    let area = Memo::new(move |_| board.selected_area());
    let actions = Memo::new(move |_| actions_for(board));
    let place = Memo::new(move |_| {
        let area =
            area.get().filter(|area| board.hand.doing.read().is_none() && board.viewport.visible().overlaps(*area))?;
        let (camera, frame) = (board.viewport.camera(), board.viewport.size());
        let (near, far) =
            (camera.to_frame(area.corner - Point::new(0.0, MARK_HEIGHT)), camera.to_frame(area.far_corner()));
        let above = near.y - MENU_HEIGHT - 4.0;
        let below = Some(far.y + 8.0 + 24.0 * camera.zoom).filter(|top| top + MENU_HEIGHT <= frame.y);
        let top = if above >= 0.0 { above } else { below.unwrap_or(4.0) };
        let middle = ((near.x + far.x) / 2.0).min(frame.x - MENU_REACH).max(MENU_REACH);
        Some(Point::new(middle.round(), top.round()).translation())
    });
    let is_shown = Memo::new(move |_| place.read().is_some() && !actions.read().is_empty());
    let button = move |action: Action| {
        let command = match action {
            Action::Expand => action.command(board).named("Expand"),
            Action::Collapse => action.command(board).named("Collapse"),
            _ => action.command(board),
        };
        view! { <CommandButton command /> }
    };
    view! {
        <Show when=move || is_shown.get()>
            <div
                class="canvas-tools selection-menu"
                role="group"
                aria-label="Selection"
                style:transform=move || place.get()
                on:pointerdown=|event| event.stop_propagation()
            >
                <For each=move || actions.get() key=|action| *action as u8 children=button />
            </div>
        </Show>
    }
    .into_any()
}

/// Those that the selection allows.
fn actions_for(board: Board) -> Vec<Action> {
    let editor = board.editor;
    let mut actions = match editor.selected_link.get() {
        Some(_) => vec![Action::Add, Action::Delete],
        None => vec![Action::Duplicate, Action::CreateFragment, Action::Expand, Action::Collapse, Action::Delete],
    };
    let has_box = editor.selected_stages.read().iter().any(|id| editor.document.read().fragment(id).is_some());
    actions.retain(|action| match action {
        Action::Expand | Action::Collapse if !has_box => false,
        _ => action.obstacle(board).is_none(),
    });
    actions
}
