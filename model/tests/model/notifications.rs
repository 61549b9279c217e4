//! A pipeline's own notifications, as they are compared, merged and exported.

use millrace_model::merge::Merge;
use millrace_model::{Pipeline, diff, secrets};

use crate::{catalog, pipeline};

fn notifying(emails: &str, url: &str) -> Pipeline {
    pipeline(&format!("notifications: {{emails: [{emails}], webhooks: [{{name: Chat, url: '{url}'}}]}}"))
}

#[test]
fn a_change_of_a_webhooks_url_shows_without_the_url() {
    let change =
        diff::between(&notifying("", "https://a.test/s3cret"), &notifying("", "https://b.test/s3cret"), &catalog());
    assert_eq!(change.sections[0].lines[0].label, "Notifications › Webhooks on a state › row 1 › URL");
    assert!(!format!("{change:?}").contains("s3cret"));
}

#[test]
fn two_authors_changes_are_both_kept() {
    let base = notifying("", "https://a.test/");
    let (mine, theirs) = (notifying("ann@a.test", "https://a.test/"), notifying("", "https://b.test/"));
    let merged = Merge { base: &base, mine: &mine, theirs: &theirs, catalog: &catalog() }.document(&[]);
    assert_eq!(merged, notifying("ann@a.test", "https://b.test/"));
}

#[test]
fn a_url_that_an_export_left_out_is_asked_for() {
    let mut document = notifying("", "https://a.test/s3cret");
    secrets::replace(&mut document, &catalog(), |_| Some(secrets::LEFT_OUT.to_owned()));
    let places: Vec<_> = secrets::left_out(&document).into_iter().flat_map(|issue| issue.field).collect();
    assert_eq!(places, ["notifications.webhooks[0].url"]);
}
