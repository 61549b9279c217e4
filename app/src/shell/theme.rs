//! Light or dark. The page restores the choice before it first paints; the stylesheet does the rest.

use icondata_lu::{LuMonitor, LuMoon, LuSun};
use leptos::prelude::*;

use crate::kit::MenuItem;

const THEMES: [(&str, &str, icondata_core::Icon); 3] =
    [("system", "System theme", LuMonitor), ("light", "Light", LuSun), ("dark", "Dark", LuMoon)];

#[component]
pub fn ThemeItems() -> impl IntoView {
    let restored = document().document_element().and_then(|root| root.get_attribute("data-theme"));
    let current = RwSignal::new(restored.unwrap_or_else(|| "system".to_owned()));
    THEMES.map(|(theme, label, icon)| {
        let choose = move || {
            current.set(theme.to_owned());
            apply(theme);
        };
        let checked = Signal::derive(move || *current.read() == theme);
        view! { <MenuItem icon checked on_click=choose>{label}</MenuItem> }
    })
}

/// Where storage is forbidden, the theme still changes but is not remembered.
fn apply(theme: &str) -> Option<()> {
    document().document_element()?.set_attribute("data-theme", theme).ok()?;
    window().local_storage().ok()??.set_item("theme", theme).ok()
}
