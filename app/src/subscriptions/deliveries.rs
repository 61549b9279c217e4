//! The webhooks and the mail that a subscription, a job or a report has sent, newest first.

use icondata_lu::LuRotateCw;
use leptos::prelude::*;
use millrace_protocol::{Delivery, DeliveryStatus, Subject};

use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::{Window, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Delivery", ""), ("Status", ""), ("Outcome", ""), ("Queued", ""), ("Actions", "actions")];

/// A card.
#[component]
pub fn Deliveries(#[prop(into)] about: String) -> impl IntoView {
    let (live, window) = (Live::expect(), Window::default());
    let deliveries = Remote::new(move || {
        live.track(Subject::Subscription);
        api::subscriptions::deliveries(&about, window.size())
    });
    let items = Signal::derive(move || deliveries.with(|page| page.items.clone()).unwrap_or_default());
    let is_empty = Memo::new(move |_| deliveries.with(|page| page.items.is_empty()));
    let content = move || match is_empty.get() {
        None => deliveries.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
        Some(true) => view! { <p class="none-yet muted">"Nothing has been sent in the last 30 days."</p> }.into_any(),
        Some(false) => untrack(|| table("Deliveries", COLUMNS, rows(items, |delivery| &delivery.id, row))),
    };
    view! {
        <section class="card deliveries">
            <div class="card-header"><h2>"Deliveries"</h2></div>
            <ErrorBanner message=deliveries.message() on_retry=move || deliveries.reload() />
            {content}
            {window.more(Signal::derive(move || deliveries.with(|page| page.total).unwrap_or(0)))}
        </section>
    }
    .into_any()
}

pub fn delivery_pill(delivery: &Delivery) -> AnyView {
    let (tone, label) = match delivery.status {
        DeliveryStatus::Pending if delivery.outcome.is_empty() => (Tone::Accent, "Sending"),
        DeliveryStatus::Pending => (Tone::Warning, "Retrying"),
        DeliveryStatus::Delivered => (Tone::Success, "Delivered"),
        DeliveryStatus::Failed => (Tone::Danger, "Failed"),
    };
    view! { <StatusPill tone live={delivery.status == DeliveryStatus::Pending}>{label}</StatusPill> }.into_any()
}

fn row(delivery: Memo<Delivery>) -> AnyView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let retry = move |_| {
        submission.run(api::subscriptions::retry(&delivery.read().id), move |_| live.refresh(Subject::Subscription));
    };
    let cells = move || {
        let it = delivery.get();
        let next = it.next_attempt_at.filter(|_| it.attempts > 0);
        let can_retry = it.status == DeliveryStatus::Failed || next.is_some();
        let attempts = (it.attempts > 1 || next.is_some()).then(|| format::plural(it.attempts as usize, "attempt"));
        let button = can_retry.then(|| {
            view! { <button type="button" class="btn small" on:click=retry><Icon icon=LuRotateCw />"Retry now"</button> }
        });
        view! {
            <td class="prose">{it.summary.clone()}<div class="detail">{format!("To {}", it.target)}</div></td>
            <td>{delivery_pill(&it)}</td>
            <td class="prose muted">
                {it.outcome.clone()}
                <div class="detail">{attempts}{next.map(|ms| format!(", the next at {}", format::date_time(ms)))}</div>
            </td>
            <td class="muted"><RelativeTime ms=it.created_at /></td>
            <td class="actions">{button}</td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}
