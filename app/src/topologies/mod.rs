//! PLACEHOLDER

use leptos::prelude::*;

#[component]
pub fn TopologiesPage() -> impl IntoView {}

#[component]
pub fn TopologyPage() -> impl IntoView {}
