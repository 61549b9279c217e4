//! The resizable panel under the canvas: properties, previewed records, the monitor or YAML.

mod grip;
mod rail;
mod shape;

use grip::{Grip, Orientation};
use leptos::html;
use leptos::prelude::*;
use rail::Rail;
use shape::{HEIGHTS, SIDE_WIDTHS, Shape, Size};

use super::editor::{Editor, Panel};
use super::issues::lead_to;
use super::preview::PreviewPanel;
use super::properties::Properties;
use super::test_run::MonitorPanel;
use super::yaml::{Source, YamlPanel};
use crate::canvas::{Face, StageIcon};

#[component]
pub fn Dock() -> impl IntoView {
    let editor = Editor::expect();
    let (shape, source, panes) = (Shape::remembered(), Source::expect(), NodeRef::<html::Div>::new());
    let panel = Memo::new(move |_| editor.panel.get());
    Effect::watch(move || editor.panel.track(), move |(), _, _| shape.unfold(), false);
    Effect::new(move |_| {
        let issue = editor.sought.get()?;
        shape.unfold();
        shape.has_side.set(true);
        untrack(|| lead_to(editor, issue));
        Some(())
    });

    let is_split = Memo::new(move |_| panel.get() == Panel::Preview && shape.has_side.get());
    // One place for both cases, so that opening a preview keeps the tab and the focus.
    let has_properties = move || is_split.get() || panel.get() == Panel::Properties;
    let other = move || {
        let content = match panel.get() {
            Panel::Properties => return None,
            Panel::Preview => view! { <PreviewPanel /> }.into_any(),
            Panel::Monitor => view! { <MonitorPanel /> }.into_any(),
            Panel::Yaml => view! { <YamlPanel /> }.into_any(),
        };
        Some(view! { <div class="dock-pane">{content}</div> })
    };
    let height_at = move |y: f64| Some(1.0 - y / window().inner_height().ok()?.as_f64()?);
    let side_at = move |x: f64| {
        let area = panes.get_untracked()?.get_bounding_client_rect();
        Some((x - area.left()) / area.width())
    };
    let is = move |size| shape.size.get() == size;
    view! {
        <section
            class="dock"
            class:folded=move || is(Size::Folded)
            class:maximised=move || is(Size::Maximised)
            aria-label="Dock"
            style=move || format!("--height: {}dvh; --side: {}%", shape.height.get(), shape.side.get())
        >
            <Show when=move || is(Size::Normal)>
                <Grip label="Resize the panel" orientation=Orientation::Horizontal percent=shape.height limits=HEIGHTS share_at=height_at />
            </Show>
            <Rail shape source />
            <div node_ref=panes class="dock-panes" class:split=is_split>
                <Show when=has_properties><div class="dock-pane side"><Properties /></div></Show>
                <Show when=move || is_split.get()>
                    <Grip label="Resize the properties" orientation=Orientation::Vertical percent=shape.side limits=SIDE_WIDTHS share_at=side_at />
                </Show>
                {other}
            </div>
        </section>
    }
    .into_any()
}

#[component]
pub fn DockHeader(children: Children) -> impl IntoView {
    view! { <header class="dock-header">{children()}</header> }.into_any()
}

/// Of a stage of the document, or of one inside a fragment.
#[component]
pub fn StageHeading(id: String) -> impl IntoView {
    let editor = Editor::expect();
    let face = Memo::new(move |_| {
        let document = editor.logic.read();
        let stage = document.stage(&id).or_else(|| Some(document.inner_stage(&id)?.1))?;
        Some(Face::of(stage, &editor.catalog.read()))
    });
    move || {
        face.get().map(|Face { title, label, role, icon, .. }| {
            view! {
                <StageIcon shapes=icon role />
                <h2 class="truncate" title=label>{title}</h2>
            }
        })
    }
}
