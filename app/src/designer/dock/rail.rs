//! The buttons that choose the dock's panel and its size.

use icondata_core::Icon as Glyph;
use icondata_lu::{LuActivity, LuFileCode, LuMaximize2, LuPanelBottomClose, LuPanelLeft, LuSlidersHorizontal, LuTable};
use leptos::html;
use leptos::prelude::*;

use super::shape::{Shape, Size};
use crate::designer::commands::{Command, Commands, spelled};
use crate::designer::editor::{Editor, Panel};
use crate::designer::forms::IssueDot;
use crate::designer::test_run::TestRun;
use crate::designer::yaml::Source;
use crate::kit::Icon;

#[component]
pub fn Rail(shape: Shape, source: Source) -> impl IntoView {
    let (editor, test_run) = (Editor::expect(), TestRun::expect());
    let is_shown = move |panel| editor.panel.get() == panel;
    let size = move |size, label, icon, keys| {
        let is_on = Signal::derive(move || shape.size.get() == size);
        view! { <Toggle label icon keys is_on toggle=move || shape.toggle(size) /> }
    };
    view! {
        <div class="dock-rail">
            <div class="dock-panels" role="group" aria-label="Panel">
                <PanelButton panel=Panel::Properties label="Properties" icon=LuSlidersHorizontal keys="Alt+1" />
                <PanelButton panel=Panel::Preview label="Records" icon=LuTable keys="Alt+2" />
                <Show when=move || test_run.exists() || is_shown(Panel::Monitor)>
                    <PanelButton panel=Panel::Monitor label="Monitor" icon=LuActivity keys="Alt+3" />
                </Show>
                <PanelButton panel=Panel::Yaml label="YAML" icon=LuFileCode keys="Alt+4" has_issues=Signal::derive(move || source.is_refused()) />
            </div>
            <div class="dock-sizes">
                <Show when=move || is_shown(Panel::Preview)>
                    <Toggle
                        label="Properties Beside Records"
                        icon=LuPanelLeft
                        keys="Alt+8"
                        is_on=shape.has_side.into()
                        toggle=move || shape.has_side.update(|has_side| *has_side = !*has_side)
                    />
                </Show>
                {size(Size::Folded, "Minimise Panel", LuPanelBottomClose, "Alt+9")}
                {size(Size::Maximised, "Maximise Panel", LuMaximize2, "Alt+0")}
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn PanelButton(
    panel: Panel,
    label: &'static str,
    icon: Glyph,
    keys: &'static str,
    #[prop(optional)] has_issues: Signal<bool>,
) -> impl IntoView {
    let (editor, button) = (Editor::expect(), NodeRef::<html::Button>::new());
    // The focus comes along, so that an input which is about to go commits its text, and Tab leads into the panel.
    let show = move || {
        drop(button.get_untracked().map(|button| button.focus()));
        editor.panel.set(panel);
    };
    Commands::expect().add(Command::new(format!("Show {label}"), icon, show).keys(keys));
    view! {
        <button
            node_ref=button
            type="button"
            title=format!("{label} ({})", spelled(keys))
            aria-pressed=move || (editor.panel.get() == panel).to_string()
            on:click=move |_| show()
        >
            <Icon icon />
            {label}
            <IssueDot shown=has_issues />
        </button>
    }
    .into_any()
}

#[component]
fn Toggle(
    label: &'static str,
    icon: Glyph,
    keys: &'static str,
    is_on: Signal<bool>,
    toggle: impl Fn() + Copy + Send + Sync + 'static,
) -> impl IntoView {
    Commands::expect().add(Command::new(label, icon, toggle).keys(keys));
    view! {
        <button
            type="button"
            class="btn ghost icon-only"
            title=format!("{label} ({})", spelled(keys))
            aria-label=label
            aria-pressed=move || is_on.get().to_string()
            on:click=move |_| toggle()
        >
            <Icon icon />
        </button>
    }
    .into_any()
}
