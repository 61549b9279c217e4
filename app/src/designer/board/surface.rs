//! The canvas itself: it draws the board, and hands it the pointer and the keys.

use std::collections::HashSet;

use icondata_lu::LuWorkflow;
use leptos::ev;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::Counts;
use web_sys::{Element, KeyboardEvent, MouseEvent, PointerEvent};

use super::Board;
use super::actions::Action;
use super::bar::Bar;
use super::gesture::Gesture;
use super::marks::{IssueMark, IssueTip};
use super::overlays::{Ghost, LooseLink, Marquee, SelectionMenu};
use crate::canvas::{CameraTools, Diagram, Handlers, Highlights, Part, busy_outputs, pointer_of, with_boxes};
use crate::designer::fragments::CreateFragmentDialog;
use crate::kit::EmptyState;

const MIDDLE_BUTTON: i16 = 1;

#[component]
pub fn BoardView(
    board: Board,
    /// By expanded id.
    #[prop(into)]
    counts: Signal<Option<Counts>>,
    /// The counts are those of a run that is under way.
    #[prop(into)]
    flowing: Signal<bool>,
) -> impl IntoView {
    let Board { editor, viewport, hand, commands, .. } = board;
    Action::ALL.into_iter().for_each(|action| commands.add(action.command(board)));
    commands.offer_in_palette(Callback::new(move |()| board.palette_choices()));
    board.listen_to_clipboard();
    listen_to_window(board);
    follow_selection(board);
    // The canvas's keys should work from the start, unless the focus is somewhere already.
    Effect::new(move |_| {
        let is_unclaimed = document().active_element().is_none_or(|element| element.tag_name() == "BODY");
        viewport.frame.get().filter(|_| is_unclaimed).map(|_| board.focus())
    });

    let counts = Memo::new(move |_| Some(with_boxes(counts.get()?, &editor.document.read(), &editor.catalog.read())));
    let flowing = busy_outputs(board.scene, counts, flowing);
    let press = move |part: Option<Part>, event: PointerEvent| match event.button() {
        0 => board.press(part, pointer_of(&event), event.shift_key() || event.ctrl_key() || event.meta_key()),
        MIDDLE_BUTTON => board.begin(Gesture::Pan { from_background: false }, pointer_of(&event)),
        _ => {}
    };
    let handlers = Handlers {
        on_press: Some(Callback::new(move |(part, event)| press(Some(part), event))),
        // A screen reader can put the focus on a card or a link. The keys belong to the canvas.
        on_select: Callback::new(move |part| {
            board.focus();
            match part {
                Part::Stage(id) => board.go_to(&id),
                Part::Link(link) => editor.select_link(link),
                Part::Output(_) => {}
            }
        }),
    };
    let pointed = RwSignal::new(None);
    let badge = Callback::new(move |id| view! { <IssueMark board stage=Some(id) pointed /> }.into_any());
    let on_double_click = move |event: MouseEvent| {
        let is_background = event_target::<Element>(&event).matches(".canvas, .canvas-grid").unwrap_or(false);
        if is_background && !board.is_read_only() {
            board.quick_add_at(pointer_of(&event));
        }
    };
    let is_linking = move || matches!(*hand.doing.read(), Some(Gesture::Link { .. }));
    let is_panning = move || matches!(*hand.doing.read(), Some(Gesture::Pan { .. }));
    // The canvas takes the focus by script, which a browser would mark with a ring even after a click.
    let by_pointer = RwSignal::new(false);
    let close_dialog = move || board.extracting.set(None);
    view! {
        <Bar board />
        <div
            node_ref=viewport.frame
            class="canvas board"
            class:read-only=move || editor.read_only.get()
            class:by-pointer=move || by_pointer.get()
            class:linking=is_linking
            class:panning=is_panning
            role="application"
            aria-label="Canvas"
            aria-description="The arrow keys go from stage to stage. A question mark lists all keys."
            tabindex="0"
            on:pointerdown=move |event| press(None, event)
            on:mousedown=move |event| {
                event.prevent_default();
                by_pointer.set(true);
            }
            on:blur=move |_| { by_pointer.try_set(false); }
            on:pointermove=move |event| hand.hover.set_value(Some(pointer_of(&event)))
            on:pointerleave=move |_| { hand.hover.try_set_value(None); }
            on:dblclick=on_double_click
            on:wheel=move |event| viewport.on_wheel(&event)
            on:keydown=move |event| board.on_key(&event)
        >
            <Diagram viewport counts flowing highlights=highlights(board) handlers badge><LooseLink board /></Diagram>
            <Invitation board />
            <Marquee board />
            <IssueMark board stage=None pointed />
            <SelectionMenu board />
            <CameraTools viewport />
            // During a drag this takes the pointer, so that no card is hit-tested or restyled on the way.
            <div class="drag-shield" hidden=move || hand.doing.read().is_none() || is_linking()></div>
        </div>
        <Ghost board />
        <IssueTip board pointed />
        {move || board.extracting.get().map(|stages| view! { <CreateFragmentDialog stages on_close=close_dialog /> })}
    }
    .into_any()
}

fn highlights(board: Board) -> Highlights {
    let Board { editor, hand, .. } = board;
    let selected = Memo::new(move |_| {
        let chosen = editor.selected_stages.get().into_iter().chain(editor.selected_inner.get());
        chosen.chain(hand.within.get()).collect::<HashSet<_>>()
    });
    Highlights {
        selected: selected.into(),
        selected_link: editor.selected_link.into(),
        link_target: Memo::new(move |_| hand.aim.get().map(|aim| (aim.card, aim.refusal.is_none()))).into(),
        splice_target: hand.splice_target.into(),
        carried: hand.carried.into(),
        carried_by: hand.carried_by.into(),
        ..Highlights::default()
    }
}

/// A drag may start in the library and stray anywhere.
fn listen_to_window(board: Board) {
    let on_key = move |event: KeyboardEvent| {
        if board.hand.is_busy() && event.key() == "Escape" {
            board.hand.cancel();
        }
    };
    let listeners = [
        window_event_listener(ev::pointermove, move |event| board.move_to(pointer_of(&event))),
        window_event_listener(ev::pointerup, move |_| board.release()),
        window_event_listener(ev::pointercancel, move |_| board.hand.cancel()),
        window_event_listener(ev::keydown, on_key),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}

/// A stage may be selected, and a box opened, from elsewhere: a list of issues, the preview or the properties.
fn follow_selection(board: Board) {
    let editor = board.editor;
    let alone = Memo::new(move |_| editor.selected_stage.get().and_then(|_| board.cursor()));
    let show = move |card: &Option<String>, _: Option<&_>, _| {
        if card.is_some() && !board.hand.is_busy() {
            board.show_cursor();
        }
    };
    Effect::watch(move || alone.get(), show, false);
    Effect::watch(move || editor.open_boxes.track(), move |(), _, _| board.viewport.keep_fit(), false);
}

#[component]
fn Invitation(board: Board) -> impl IntoView {
    let title = Memo::new(move |_| {
        let document = board.editor.document.read();
        let title =
            if document.kind == PipelineKind::Fragment { "Start with any stage" } else { "Start with an origin" };
        (document.stages.is_empty() && !board.editor.read_only.get()).then_some(title)
    });
    let text = "Click a stage in the library or drag it here. Double-click, or press A, to search for one.";
    move || title.get().map(|title| view! { <EmptyState icon=LuWorkflow title text /> })
}
