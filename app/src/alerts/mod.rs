//! PLACEHOLDER

use leptos::prelude::*;

#[component]
pub fn AlertsPage() -> impl IntoView {}
