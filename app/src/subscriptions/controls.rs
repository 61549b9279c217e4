//! A subscription's status and the actions on it, alike in the list and on its page.

use icondata_lu::{LuEllipsis, LuPencil, LuPower, LuSend, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Delivery, DeliveryStatus, Subject, Subscription, SubscriptionAction, WebhookPreset};

use super::form::SubscriptionDialog;
use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};
use crate::people::Sharer;

#[derive(Clone)]
pub enum Task {
    Create,
    Edit(Subscription),
    Delete(Subscription),
}

pub fn status_pill(subscription: &Subscription) -> AnyView {
    let (tone, label) = match (subscription.enabled, &subscription.problem) {
        (false, _) => (Tone::Neutral, "Disabled"),
        (true, Some(_)) => (Tone::Warning, "Blocked"),
        (true, None) => (Tone::Success, "Enabled"),
    };
    view! { <StatusPill tone>{label}</StatusPill> }.into_any()
}

pub fn destination(subscription: &Subscription) -> String {
    let way = match &subscription.action {
        SubscriptionAction::Email(_) => "E-mail to",
        SubscriptionAction::Webhook(webhook) => match webhook.preset {
            WebhookPreset::Custom => "Webhook at",
            WebhookPreset::Slack => "Slack at",
            WebhookPreset::Teams => "Teams at",
        },
    };
    format!("{way} {}", subscription.target)
}

/// A warning, while no subscription is triggered.
pub fn events_off() -> AnyView {
    let live = Live::expect();
    let settings = Remote::new(move || {
        live.track(Subject::Organization);
        api::organization::settings()
    });
    let warning = move || {
        (settings.with(|settings| settings.events) == Some(false)).then(|| {
            view! { <Banner tone=Tone::Warning>"Events are turned off in the organization’s settings, so nothing is triggered."</Banner> }
        })
    };
    warning.into_any()
}

/// Send test, and a menu of the rest.
#[component]
pub fn Controls(
    subscription: Memo<Subscription>,
    task: RwSignal<Option<Task>>,
    #[prop(optional)] small: bool,
) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let open = move |which: fn(Subscription) -> Task| move || task.set(Some(which(subscription.get())));
    let tell = move |delivery: Delivery| {
        live.refresh(Subject::Subscription);
        match delivery.status {
            DeliveryStatus::Delivered => toasts.success(format!("The test was delivered. {}", delivery.outcome)),
            _ => toasts.error(format!("The test failed. {}", delivery.outcome)),
        }
    };
    let test = move |_| submission.run(api::subscriptions::test(&subscription.read().id), tell);
    let switch = move || {
        let request = subscription.with(|it| api::subscriptions::switch(&it.id, !it.enabled));
        submission.run(request, move |_| live.refresh(Subject::Subscription));
    };
    let class = if small { "btn ghost icon-only" } else { "btn icon-only" };
    view! {
        <button type="button" class="btn" class:small=small disabled=submission.busy on:click=test>
            <Icon icon=LuSend />"Send test"
        </button>
        <Menu label="Subscription actions" class trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <MenuItem icon=LuPencil on_click=open(Task::Edit)>"Edit subscription"</MenuItem>
            <MenuItem icon=LuPower on_click=switch>{move || if subscription.read().enabled { "Disable" } else { "Enable" }}</MenuItem>
            {Sharer::menu_item(move || subscription.with(|it| (it.id.clone(), it.name.clone())))}
            <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Delete)>"Delete subscription"</MenuItem>
        </Menu>
    }
    .into_any()
}

pub fn dialogs(task: RwSignal<Option<Task>>) -> AnyView {
    let (live, go, on_close) = (Live::expect(), use_go(), Callback::new(move |()| task.set(None)));
    let dialog = move |task| match task {
        Task::Create => view! { <SubscriptionDialog edited=None on_close /> }.into_any(),
        Task::Edit(subscription) => view! { <SubscriptionDialog edited=Some(subscription) on_close /> }.into_any(),
        Task::Delete(Subscription { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="Its deliveries are deleted with it, and those that are still waiting are never sent."
                action="Delete"
                request=move || api::subscriptions::delete(&id)
                on_done=move || match location_pathname().as_deref() {
                    Some("/subscriptions") => live.refresh(Subject::Subscription),
                    _ => go.run("/subscriptions".to_owned()),
                }
                on_close
            />
        }
        .into_any(),
    };
    (move || task.get().map(dialog)).into_any()
}
