//! The Subscriptions page.

use icondata_lu::{LuPlus, LuWebhook};
use leptos::prelude::*;
use millrace_protocol::{Role, Subject, Subscription};

use super::controls::{Controls, Task, destination, dialogs, events_off, status_pill};
use super::deliveries::delivery_pill;
use super::subscription_path;
use crate::api;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};
use crate::people::only_for;

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Status", ""), ("Sends to", ""), ("Latest delivery", ""), ("Actions", "actions")];

#[component]
pub fn SubscriptionsPage() -> impl IntoView {
    let (listing, task) = (Listing::new(Subject::Subscription, api::subscriptions::list), RwSignal::new(None));
    let new_button = move || {
        only_for(
            Role::NotificationUser,
            move || view! { <Button icon=LuPlus label="New subscription" primary=true on_click=move || task.set(Some(Task::Create)) /> },
        )
    };
    let empty = move || {
        let text = "A subscription calls a webhook, posts to Slack or Teams, or sends e-mail when something happens.";
        view! { <EmptyState icon=LuWebhook title="No subscriptions yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let list = listing.view("Search subscriptions", empty, move |items| {
        table("Subscriptions", COLUMNS, rows(items, |it| &it.id, move |subscription| row(subscription, task)))
    });
    view! {
        <div class="page">
            <PageHeader title="Subscriptions" text="Webhooks and e-mail for the events that you care about.">{new_button()}</PageHeader>
            {events_off()}
            {list}
        </div>
        {dialogs(task)}
    }
    .into_any()
}

fn row(subscription: Memo<Subscription>, task: RwSignal<Option<Task>>) -> AnyView {
    let cells = move || {
        let it = subscription.get();
        let latest = it.last_delivery.as_ref().map(|delivery| {
            view! { <span class="row">{delivery_pill(delivery)}<RelativeTime ms=delivery.created_at /></span> }
        });
        view! {
            <td class="name">
                <a class="row-link" href=subscription_path(&it.id)>{it.name.clone()}</a>
                <div class="detail">{it.event.label()}" "<span class="mono">{it.condition.clone()}</span></div>
            </td>
            <td>{status_pill(&it)}</td>
            <td class="prose">{destination(&it)}</td>
            <td class="muted dash-if-empty">{latest}</td>
        }
    };
    view! { <tr class="subscription">{cells}<td class="actions"><Controls subscription task small=true /></td></tr> }
        .into_any()
}
