//! What a view shows when it is waiting, has nothing to show, or has failed.

use icondata_lu::{LuCircleAlert, LuCircleCheck, LuInfo, LuLoaderCircle, LuTriangleAlert};
use leptos::prelude::*;

use super::{Icon, Tone};

#[component]
pub fn Loading(#[prop(default = "Loading")] label: &'static str) -> impl IntoView {
    view! { <div class="loading" role="status"><span class="spin"><Icon icon=LuLoaderCircle /></span>{label}</div> }
}

/// Says why there is nothing here; the children are the ways forward.
#[component]
pub fn EmptyState(
    icon: icondata_core::Icon,
    #[prop(into)] title: String,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty-state">
            <div class="empty-icon"><Icon icon /></div>
            <h2>{title}</h2>
            <p>{text}</p>
            {children.map(|children| view! { <div class="row">{children()}</div> })}
        </div>
    }
}

#[component]
pub fn Banner(tone: Tone, children: Children) -> impl IntoView {
    let role = if tone == Tone::Danger { "alert" } else { "status" };
    view! {
        <div class=format!("banner {}", tone.class()) role=role>
            <Icon icon=tone_icon(tone) />
            <div class="banner-body">{children()}</div>
        </div>
    }
}

/// Shows `message` whenever there is one.
#[component]
pub fn ErrorBanner(
    #[prop(into)] message: Signal<Option<String>>,
    #[prop(into, optional)] on_retry: Option<Callback<()>>,
) -> impl IntoView {
    let retry = |on_retry: Callback<()>| {
        view! { <button type="button" class="btn small" on:click=move |_| on_retry.run(())>"Try again"</button> }
    };
    let message = Memo::new(move |_| message.get());
    move || message.get().map(|text| view! { <Banner tone=Tone::Danger><p>{text}</p>{on_retry.map(retry)}</Banner> })
}

pub(super) fn tone_icon(tone: Tone) -> icondata_core::Icon {
    match tone {
        Tone::Neutral | Tone::Accent => LuInfo,
        Tone::Success => LuCircleCheck,
        Tone::Warning => LuTriangleAlert,
        Tone::Danger => LuCircleAlert,
    }
}
