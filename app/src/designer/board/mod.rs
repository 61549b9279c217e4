//! The editable canvas, and the stage library that feeds it.

mod gesture;
mod library;

pub use gesture::Board;
use gesture::{Aim, Drag, Gesture};
use icondata_lu::{LuNetwork, LuRedo2, LuTrash2, LuUndo2, LuWorkflow};
use leptos::ev;
use leptos::prelude::*;
pub use library::Library;
use millrace_protocol::Counts;
use web_sys::{Element, KeyboardEvent, PointerEvent};

use super::issues::wording;
use crate::canvas::{CARD_SIZE, CardFace, Curve, Diagram, Editing, Face, Part, Point, ZoomControls, pointer_of};
use crate::kit::{EmptyState, Icon, IconButton};

const NUDGE: f64 = 8.0;

#[component]
pub fn BoardView(board: Board, #[prop(into)] counts: Signal<Option<Counts>>) -> impl IntoView {
    let Board { editor, viewport, .. } = board;
    listen_to_window(board);
    let aim = Memo::new(move |_| board.aim());
    let editing = Editing {
        selection: editor.selection,
        link_target: Signal::derive(move || aim.get().map(|aim| (aim.stage, aim.refusal.is_none()))),
        problems: Callback::new(move |id: String| editor.blockers_of(Some(&id)).iter().map(wording).collect()),
        on_press: Callback::new(move |(part, event): (Part, PointerEvent)| {
            if event.button() == 0 {
                board.press(part, pointer_of(&event));
            }
        }),
        on_mark: Callback::new(move |id: String| {
            if let Some(issue) = editor.blockers_of(Some(&id)).into_iter().min_by_key(|issue| issue.field.is_none()) {
                editor.reveal(issue);
            }
        }),
    };
    // A stage may be selected from elsewhere: a list of issues, or the preview.
    Effect::new(move |_| {
        let is_dragging = board.drag.read_untracked().is_some();
        editor.selected_stage.get().filter(|_| !is_dragging).map(|id| viewport.show(&id))
    });
    let press_background = move |event: PointerEvent| {
        if event.button() < 2 {
            board.focus();
            board.begin(Gesture::Pan, pointer_of(&event));
        }
    };
    let is_empty = Memo::new(move |_| viewport.scene.read().cards.is_empty());
    view! {
        <div
            node_ref=viewport.frame
            class="canvas board"
            role="application"
            aria-label="Canvas"
            tabindex="0"
            on:pointerdown=press_background
            on:wheel=move |event| viewport.on_wheel(&event)
            on:keydown=move |event| on_canvas_key(board, &event)
        >
            <Diagram viewport counts editing>
                <LooseLink board aim />
                <LinkButton board />
            </Diagram>
            <Show when=move || is_empty.get()>
                <EmptyState
                    icon=LuWorkflow
                    title="Start with an origin"
                    text="Drag an origin here from the library, or click it. Then add processors and a destination, \
                          and drag from each stage's round port to the next stage."
                />
            </Show>
            <div class="canvas-tools edit" on:pointerdown=|event| event.stop_propagation()>
                <IconButton
                    icon=LuUndo2
                    label="Undo"
                    disabled=Signal::derive(move || !editor.history.read().can_undo())
                    on_click=move || editor.undo()
                />
                <IconButton
                    icon=LuRedo2
                    label="Redo"
                    disabled=Signal::derive(move || !editor.history.read().can_redo())
                    on_click=move || editor.redo()
                />
                <IconButton icon=LuNetwork label="Auto-arrange" disabled=is_empty on_click=move || board.arrange() />
            </div>
            <ZoomControls viewport />
        </div>
        <Ghost board />
    }
    .into_any()
}

/// A drag may start in the library and stray anywhere, and undo works wherever the focus is.
fn listen_to_window(board: Board) {
    let on_key = move |event: KeyboardEvent| {
        let is_typing =
            event_target::<Element>(&event).matches("input:not([type=checkbox]), textarea").unwrap_or(false);
        let is_command = (event.ctrl_key() || event.meta_key()) && !is_typing;
        match event.key().to_lowercase().as_str() {
            "escape" => return board.cancel(),
            "z" if is_command && !event.shift_key() => board.editor.undo(),
            "z" | "y" if is_command => board.editor.redo(),
            _ => return,
        }
        event.prevent_default();
    };
    let listeners = [
        window_event_listener(ev::pointermove, move |event| board.move_to(pointer_of(&event))),
        window_event_listener(ev::pointerup, move |_| board.release()),
        window_event_listener(ev::pointercancel, move |_| board.cancel()),
        window_event_listener(ev::keydown, on_key),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}

fn on_canvas_key(board: Board, event: &KeyboardEvent) {
    match event.key().as_str() {
        "Delete" | "Backspace" => {
            board.focus();
            board.editor.delete_selection();
        }
        "Escape" => board.editor.selection.set(None),
        "ArrowLeft" => board.nudge_selection(Point::new(-NUDGE, 0.0)),
        "ArrowRight" => board.nudge_selection(Point::new(NUDGE, 0.0)),
        "ArrowUp" => board.nudge_selection(Point::new(0.0, -NUDGE)),
        "ArrowDown" => board.nudge_selection(Point::new(0.0, NUDGE)),
        _ => return,
    }
    event.prevent_default();
}

/// The link that is being drawn, and why the stage under it would refuse it.
#[component]
fn LooseLink(board: Board, aim: Memo<Option<Aim>>) -> impl IntoView {
    move || {
        let Drag { gesture: Gesture::Link { from }, at, .. } = board.drag.get()? else { return None };
        let (scene, aim) = (board.viewport.scene.read(), aim.get());
        let refusal = aim.as_ref().and_then(|aim| aim.refusal);
        let snapped = aim.filter(|_| refusal.is_none()).and_then(|aim| scene.cards.get(&aim.stage));
        let to = snapped.map_or_else(|| board.viewport.to_scene(at), |card| card.input_point());
        let curve = Curve { from: scene.output_point(&from)?, to };
        let unscaled = format!("{} scale({})", to.translation(), 1.0 / board.viewport.camera().zoom);
        let reason = refusal.map(|refusal| {
            view! { <div class="link-refusal" style:transform=unscaled><p>{refusal.to_string()}</p></div> }
        });
        Some(view! {
            <svg class="links loose" class:refused=refusal.is_some()><path class="link-line" d=curve.svg_path() /></svg>
            {reason}
        })
    }
}

#[component]
fn LinkButton(board: Board) -> impl IntoView {
    move || {
        let Part::Link(link) = board.editor.selection.get()? else { return None };
        let middle = board.viewport.scene.read().links.get(&link)?.middle();
        Some(view! {
            <button
                type="button"
                class="link-button"
                title="Delete link"
                aria-label="Delete link"
                style:transform=middle.translation()
                on:pointerdown=|event| event.stop_propagation()
                on:click=move |_| board.editor.delete_selection()
            >
                <Icon icon=LuTrash2 />
            </button>
        })
    }
}

/// The card that follows the pointer from the library.
#[component]
fn Ghost(board: Board) -> impl IntoView {
    let face = Memo::new(move |_| match board.drag.read().as_ref()? {
        Drag { gesture: Gesture::Place { definition }, has_moved: true, .. } => Some(Face {
            title: definition.label.clone(),
            label: definition.label.clone(),
            role: Some(definition.role),
            icon: Some(definition.icon.clone()),
        }),
        _ => None,
    });
    let transform = move || {
        let corner = board.drag.read().as_ref()?.at - CARD_SIZE.scaled(0.5);
        Some(format!("{} scale({})", corner.translation(), board.viewport.camera().zoom))
    };
    move || {
        face.get().map(|face| {
            view! {
                <div class="stage ghost" style:width=format!("{}px", CARD_SIZE.x) style:transform=transform>
                    <CardFace face />
                </div>
            }
        })
    }
}
