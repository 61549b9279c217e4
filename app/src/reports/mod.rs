//! PLACEHOLDER

use leptos::prelude::*;

#[component]
pub fn ReportsPage() -> impl IntoView {}

#[component]
pub fn ReportPage() -> impl IntoView {}
