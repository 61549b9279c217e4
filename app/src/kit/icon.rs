//! Lucide icons, drawn in the colour of the text around them.

use leptos::prelude::*;

/// Decoration only: the control that holds it carries the label.
#[component]
pub fn Icon(icon: icondata_core::Icon) -> impl IntoView {
    view! { <svg class="icon" viewBox=icon.view_box aria-hidden="true" inner_html=icon.data></svg> }
}
