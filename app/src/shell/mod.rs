//! The frame around every page that needs a signed-in user.

mod navigation;
mod theme;
mod user_menu;

use icondata_lu::{LuCompass, LuWifiOff};
use leptos::prelude::*;
use leptos_router::components::Outlet;
use leptos_router::hooks::{use_location, use_navigate};
use millrace_protocol::User;

use self::navigation::navigation;
use self::user_menu::UserMenu;
use crate::account::{SessionEndedDialog, sign_in_path};
use crate::api::{self, Live, Remote};
use crate::kit::{EmptyState, ErrorBanner, Icon, Loading, set_title};
use crate::local::{ThisEngine, hub_or_engine, is_local};
use crate::people::{Me, Sharer};

#[component]
pub fn Shell() -> impl IntoView {
    let user = Remote::new(api::session::user);
    let stranger = move || user.error.read().as_ref().is_some_and(|error| error.status() == Some(401));
    let navigate = use_navigate();
    Effect::new(move || {
        if stranger() {
            navigate(&sign_in_path(), crate::replacing());
        }
    });
    let failure = Signal::derive(move || user.message().get().filter(|_| !stranger()));
    move || match user.value.get() {
        Some(user) => view! { <Workspace user /> }.into_any(),
        None => view! {
            <main class="centred">
                <ErrorBanner message=failure on_retry=move || user.reload() />
                {move || failure.read().is_none().then(|| view! { <Loading /> })}
            </main>
        }
        .into_any(),
    }
}

#[component]
fn Workspace(user: User) -> impl IntoView {
    api::session_ended().set(false);
    let live = Live::provide();
    let (me, sharing) = (Me::provide(user.clone(), live), Sharer::provide());
    if is_local() {
        ThisEngine::provide(live);
    }
    let path = use_location().pathname;
    // The designer needs the room.
    let collapsed = move || {
        let is_under = |list: &str| path.read().strip_prefix(list).is_some_and(|id| !id.is_empty());
        is_under("/pipelines/") || is_under("/fragments/")
    };
    let email = user.email.clone();
    view! {
        <div class="shell" class:collapsed=collapsed>
            <aside class="sidebar">
                <div class="masthead">
                    <a class="brand" href="/" aria-label="Millrace">
                        <img src="/logo.svg" alt="" width="24" height="24" />
                        <span class="nav-label">"Millrace"</span>
                    </a>
                    {(!is_local()).then(crate::alerts::bell)}
                </div>
                {navigation(me)}
                <Show when=move || live.is_interrupted()>
                    <p class="reconnecting" role="status" title=hub_or_engine("Reconnecting to the hub", "Reconnecting to the engine")>
                        <Icon icon=LuWifiOff />
                        <span class="nav-label">"Reconnecting…"</span>
                    </p>
                </Show>
                <UserMenu user />
            </aside>
            <main class="shell-main"><Outlet /></main>
        </div>
        {sharing}
        <SessionEndedDialog email />
    }
    .into_any()
}

#[component]
pub fn NotFoundPage() -> impl IntoView {
    set_title("Page not found");
    view! {
        <main class="centred">
            <EmptyState icon=LuCompass title="Page not found" text="There is nothing at this address. Check the link.">
                <a class="btn primary" href="/pipelines">"Go to pipelines"</a>
            </EmptyState>
        </main>
    }
}
