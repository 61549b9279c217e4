//! PLACEHOLDER

use leptos::prelude::*;

#[component]
pub fn SubscriptionsPage() -> impl IntoView {}

#[component]
pub fn SubscriptionPage() -> impl IntoView {}
