//! The properties of what is selected or, with nothing selected, of the pipeline.

mod general;
mod inputs;
mod link;
mod notifications;
mod parameters;
mod pipeline;
mod sheet;
mod stage;
mod test_origin;

pub use inputs::Inputs;
use leptos::prelude::*;
pub use parameters::secret_places;
use pipeline::PipelineProperties;
pub use sheet::{Page, Sheet};
pub use stage::lasting;
use stage::{InnerProperties, StageProperties};

use super::board::SelectionPanel;
use super::editor::Editor;
use super::fragments::FragmentProperties;
use super::rules::LinkRules;
use crate::canvas::Link;

const GENERAL: &str = "General";

#[derive(Clone, PartialEq)]
enum Subject {
    Pipeline,
    Stage(String),
    Box(String),
    /// A stage of a fragment, by its expanded id.
    Inner(String),
    Several,
    Link(Link),
}

#[component]
pub fn Properties() -> impl IntoView {
    let editor = Editor::expect();
    let subject = Memo::new(move |_| {
        let (link, inner, stages) =
            (editor.selected_link.get(), editor.selected_inner.get(), editor.selected_stages.get());
        match (link, inner, stages.as_slice()) {
            (Some(link), ..) => Subject::Link(link),
            (None, Some(inner), _) => Subject::Inner(inner),
            (None, None, []) => Subject::Pipeline,
            (None, None, [id]) if editor.logic.read().fragment(id).is_some() => Subject::Box(id.clone()),
            (None, None, [id]) => Subject::Stage(id.clone()),
            (None, None, _) => Subject::Several,
        }
    });
    let content = move |subject| match subject {
        Subject::Pipeline => view! { <PipelineProperties /> }.into_any(),
        Subject::Stage(id) => view! { <StageProperties id /> }.into_any(),
        Subject::Box(id) => view! { <FragmentProperties id /> }.into_any(),
        Subject::Inner(id) => view! { <InnerProperties id /> }.into_any(),
        Subject::Several => view! { <SelectionPanel /> }.into_any(),
        Subject::Link(link) if editor.is_set_based() => link::link_properties(link),
        Subject::Link(link) => view! { <LinkRules link /> }.into_any(),
    };
    afresh(subject, content)
}

/// Draws `content` anew whenever `source` changes, and only then. A plain closure would hand the old form's elements,
/// with their folds and scrolling, to the new one, and would run again for whatever the form reads as it is built.
fn afresh<T: Clone + Send + Sync + 'static>(
    source: Memo<T>,
    content: impl Fn(T) -> AnyView + Clone + Send + 'static,
) -> AnyView {
    let changes = Memo::new(move |before: Option<&u32>| {
        source.track();
        before.map_or(0, |before| before.wrapping_add(1))
    });
    let draw = move |_| untrack(|| content(source.get()));
    view! { <For each=move || [changes.get()] key=|change| *change children=draw /> }.into_any()
}
