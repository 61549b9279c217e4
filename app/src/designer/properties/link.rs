//! A link of a set-based pipeline.

use icondata_lu::LuMoveRight;
use leptos::prelude::*;

use super::inputs::swap_button;
use crate::canvas::Link;
use crate::designer::columns::link_columns;
use crate::designer::dock::DockHeader;
use crate::designer::editor::Editor;
use crate::designer::rules::link_name;
use crate::kit::Icon;

pub fn link_properties(link: Link) -> AnyView {
    let name = link_name(&link, &Editor::expect().logic.read());
    view! {
        <DockHeader>
            <span class="stage-icon"><Icon icon=LuMoveRight /></span>
            <h2 class="truncate link-name" title=name.clone()>{name.clone()}</h2>
            {swap_button(link.to)}
        </DockHeader>
        <div class="dock-body form">{link_columns(link.from)}</div>
    }
    .into_any()
}
