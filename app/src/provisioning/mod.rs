//! PLACEHOLDER

use leptos::prelude::*;

#[component]
pub fn DeploymentsPage() -> impl IntoView {}

#[component]
pub fn DeploymentPage() -> impl IntoView {}
