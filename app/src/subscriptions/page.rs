//! One subscription's page: what it is for, and its deliveries.

use icondata_lu::{LuChevronRight, LuCompass};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Subject, Subscription};

use super::Deliveries;
use super::controls::{Controls, destination, dialogs, events_off, status_pill};
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::loaded;

#[component]
pub fn SubscriptionPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| load(id)))
}

fn load(id: String) -> AnyView {
    let live = Live::expect();
    let remote = Remote::new(move || {
        live.track(Subject::Subscription);
        api::subscriptions::get(&id)
    });
    let missing = Memo::new(move |_| remote.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Subscription not found" text="It may have been deleted.">
                <a class="btn primary" href="/subscriptions">"Go to subscriptions"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(remote, details),
    };
    view! { <div class="page">{content}</div> }.into_any()
}

fn details(subscription: Memo<Subscription>) -> AnyView {
    let (task, about) = (RwSignal::new(None), subscription.read().id.clone());
    Effect::new(move || set_title(&subscription.read().name));
    let facts = move || {
        let it = subscription.get();
        let condition = Some(it.condition.clone()).filter(|condition| !condition.is_empty());
        view! {
            <span>{it.event.label()}{condition.map(|condition| view! { ", if "<code>{condition}</code> })}</span>
            <span>{destination(&it)}</span>
            <span>{format!("Triggered {}", format::plural(it.triggered_count as usize, "time"))}</span>
            <span>{format!("Saved by {}", it.saved_by.name)}</span>
        }
    };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/subscriptions">"Subscriptions"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || subscription.read().name.clone()}</h1>
                    <span role="status" aria-label="Subscription status">{move || status_pill(&subscription.read())}</span>
                </div>
                <p class="facts">{facts}</p>
            </div>
            <div class="row"><Controls subscription task /></div>
        </header>
        {events_off()}
        {move || subscription.get().problem.map(|problem| view! { <Banner tone=Tone::Warning><p>{problem}</p></Banner> })}
        <Deliveries about />
        {dialogs(task)}
    }
    .into_any()
}
