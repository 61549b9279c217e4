//! Printing, downloading and mailing a stored report.

use icondata_lu::{LuDownload, LuMail, LuPrinter};
use leptos::prelude::*;
use millrace_protocol::{ReportDefinition, ReportHeading, Subject};

use super::addresses;
use crate::api::{self, Live, Submission};
use crate::kit::*;

pub fn toolbar(heading: &ReportHeading, definition: Memo<ReportDefinition>) -> AnyView {
    let (number, toasts, download, is_mailing) =
        (heading.number, Toasts::expect(), Submission::default(), RwSignal::new(false));
    Effect::new(move |_| download.error.get().map(|error| toasts.error(error)));
    let save = move || {
        download.run(api::reports::download(&definition.read().id, number), |(name, file)| _ = save_file(&name, &file));
    };
    let on_close = Callback::new(move |()| is_mailing.set(false));
    view! {
        <div class="row report-actions">
            <Button icon=LuPrinter label="Print" on_click=|| _ = window().print() />
            <Button icon=LuDownload label="Download CSV" on_click=save />
            <Button icon=LuMail label="Mail" on_click=move || is_mailing.set(true) />
            {move || is_mailing.get().then(|| untrack(|| mail_dialog(definition.get(), number, on_close)))}
        </div>
    }
    .into_any()
}

fn mail_dialog(definition: ReportDefinition, number: i64, on_close: Callback<()>) -> AnyView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    let to = RwSignal::new(definition.recipients.join(", "));
    let submit = move || {
        submission.run(api::reports::mail(&definition.id, number, addresses(&to.read())), move |()| {
            toasts.success("The mail is queued. Its outcome is under Deliveries, on this page.");
            live.refresh(Subject::Subscription);
            on_close.run(());
        });
    };
    let description = "They get its totals, with all of it attached as CSV. They need no account here.";
    view! {
        <Dialog title=format!("Mail report {number}") description on_close on_submit=submit>
            <TextField label="To" value=to required=true hint="Addresses, with commas between." error=submission.field_error("to") />
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>"Send"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
