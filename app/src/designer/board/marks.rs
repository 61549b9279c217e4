//! The error marks on stages and on the canvas. Each shows its messages on hover, and leads to the first of them.

use icondata_lu::LuTriangleAlert;
use leptos::prelude::*;
use web_sys::{Element, Event};

use super::Board;
use crate::canvas::Point;
use crate::designer::issues::wording;
use crate::designer::prose::prose;
use crate::kit::{Icon, format};

/// A tip lists no more messages than this.
const MAX_MESSAGES: usize = 6;

/// The stage whose mark is pointed at, and the point of the window under that mark.
pub type Pointed = RwSignal<Option<(Option<String>, Point)>>;

impl Board {
    /// An issue with a field is the one that the author can be led all the way to.
    pub(super) fn go_to_issue(self, stage: Option<&str>) {
        let issues = untrack(|| self.editor.blockers_of(stage));
        if let Some(issue) = issues.into_iter().min_by_key(|issue| issue.field.is_none()) {
            self.editor.reveal(issue);
        }
    }
}

/// With no stage, it is the mark for the pipeline's own properties.
#[component]
pub fn IssueMark(board: Board, stage: Option<String>, pointed: Pointed) -> impl IntoView {
    let (is_own, stage) = (stage.is_none(), StoredValue::new(stage));
    let count = Memo::new(move |_| board.editor.blockers_of(stage.read_value().as_deref()).len());
    let point = move |event: &Event| {
        let mark = event_target::<Element>(event).get_bounding_client_rect();
        pointed.set(Some((stage.get_value(), Point::new(mark.left(), mark.bottom() + 6.0))));
    };
    let leave = move || {
        pointed.try_set(None);
    };
    move || {
        let count = Some(count.get()).filter(|count| *count > 0)?;
        let issues = format::plural(count, "issue");
        let mark = view! {
            <button
                type="button"
                class="stage-mark"
                tabindex=(!is_own).then_some(-1)
                aria-label=if is_own { format!("Pipeline properties: {issues}") } else { issues }
                on:pointerdown=move |event| {
                    event.stop_propagation();
                    board.focus();
                }
                on:pointerenter=move |event| point(&event)
                on:focus=move |event| point(&event)
                on:pointerleave=move |_| leave()
                on:blur=move |_| leave()
                on:click=move |_| {
                    leave();
                    board.go_to_issue(stage.get_value().as_deref());
                }
            >
                <Icon icon=LuTriangleAlert />
                {if is_own { format!("Pipeline properties: {count}") } else { count.to_string() }}
            </button>
        };
        Some(mark.into_any())
    }
}

#[component]
pub fn IssueTip(board: Board, pointed: Pointed) -> impl IntoView {
    // A mark that is mended away reports no leaving.
    Effect::watch(move || board.editor.verdict.track(), move |(), _, _| pointed.set(None), false);
    move || {
        let (stage, at) = pointed.get().filter(|_| board.hand.doing.read().is_none())?;
        let issues = untrack(|| board.editor.blockers_of(stage.as_deref()));
        let lines =
            issues.iter().take(MAX_MESSAGES).map(|issue| view! { <p>{prose(&wording(issue))}</p> }).collect_view();
        let more = (issues.len() > MAX_MESSAGES).then(|| format!("And {} more.", issues.len() - MAX_MESSAGES));
        let place = format!("--x: {}px; --y: {}px", at.x, at.y);
        Some(view! { <div class="issue-tip" role="tooltip" style=place>{lines}{more}</div> }.into_any())
    }
}
