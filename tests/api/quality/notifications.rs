//! Webhooks, Slack, mail and the digest.

use std::{fs, path::Path};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use veinway_tests::{Engine, Setup, each, eventually, on_each_engine, server, unique_name};

use super::{PIPELINE, Shop, assert_holds, receiver::Receiver, rows, run};
use crate::setup;

on_each_engine!(
    a_muted_rule_is_heard_of_only_if_it_still_fails_afterwards,
    the_digest_lists_the_rules_that_failed,
);

const PUT: &str = "mutation($input: PutNotificationChannelInput!) {
    putNotificationChannel(input: $input) { id target } }";
const SECRET: &str = "a secret of some length";

async fn prompt(setup: Setup) -> Shop {
    Shop::on(setup.with(&["--notify-after", "0s"]), Engine::Sqlite, PIPELINE).await
}

pub(super) async fn webhook(shop: &Shop, refusals: usize, mut input: Value) -> Receiver {
    let receiver = Receiver::new(refusals).await;
    (input["kind"], input["secret"]) = ("WEBHOOK".into(), SECRET.into());
    (input["name"], input["url"]) = (unique_name().into(), receiver.url.clone().into());
    shop.ask(PUT, json!({ "input": input })).await;
    receiver
}

/// Those of the only channel, newest first.
async fn deliveries(shop: &Shop) -> Value {
    let channels = "{ notificationChannels { nodes { deliveries { nodes {
        notificationId kind attempts deliveredAt nextAttemptAt lastError } } } } }";
    shop.get(channels).await["nodes"][0]["deliveries"]["nodes"].take()
}

#[tokio::test]
async fn a_webhook_is_signed_and_tried_again_with_the_same_id_across_a_restart() {
    let mut shop = prompt(setup()).await;
    let mut receiver = webhook(&shop, 2, json!({})).await;
    shop.not_null("raw/id").await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    let error = async || deliveries(&shop).await[0]["lastError"].as_str().map(String::from);
    assert_eq!(
        eventually("it is refused", error).await,
        "the receiver answered 503 Service Unavailable"
    );
    shop.gateway = shop.gateway.kill().await.start().await;

    let posts = [receiver.post().await, receiver.post().await, receiver.post().await];
    let body: Value = serde_json::from_str(&posts[0].body).unwrap();
    for post in &posts {
        let header = |name| post.headers[name].to_str().unwrap();
        let signed =
            format!("{}.{}.{}", header("webhook-id"), header("webhook-timestamp"), post.body);
        let signature =
            Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap().chain_update(signed);
        let signature = BASE64_STANDARD.encode(signature.finalize().into_bytes());
        assert_eq!(header("webhook-signature"), format!("v1,{signature}"));
        assert_eq!(header("webhook-id"), body["id"]);
        assert_eq!(post.body, posts[0].body);
    }
    assert_eq!(body["items"][0]["alertId"], shop.newest_alert().await);
    let done =
        async || Some(deliveries(&shop).await[0].take()).filter(|it| it["deliveredAt"].is_string());
    let done = eventually("it is marked as delivered", done).await;
    assert_eq!(
        json!([done["notificationId"], done["nextAttemptAt"], done["lastError"]]),
        json!([body["id"], null, null])
    );
}

#[tokio::test]
async fn q5_one_upstream_fault_is_one_notification() {
    let shop = prompt(setup()).await;
    let mut receiver = webhook(&shop, 0, json!({})).await;
    shop.link("raw", "clean").await;
    shop.link("clean", "report").await;
    let sales = json!({ "job": "sales", "kind": "DASHBOARD", "sql": "SELECT amount FROM report", "source": "shop" });
    shop.record_with(sales).await;
    shop.label("Owner", json!({ "name": "finance" }), "sales").await;
    shop.rule("Source has amounts", "raw/amount", json!({ "notNull": {} })).await;
    for number in 0..20 {
        let place = ["clean/amount", "report/amount"][number % 2];
        shop.rule(&number.to_string(), place, json!({ "notNull": {} })).await;
    }
    for (is_spoilt, title) in [(true, "21 rules failed"), (false, "21 alerts have resolved")] {
        for place in ["raw/amount", "clean/amount", "report/amount"] {
            shop.spoil(place, is_spoilt).await;
        }
        run(&shop).await;
        let told = receiver.json().await;
        assert_eq!(told["title"], title);
        if is_spoilt {
            assert_holds(&told["likelyCause"], "`Source has amounts` failed on");
            assert_eq!(
                told["affectedDashboards"],
                json!([{ "name": "sales", "owners": ["finance"] }])
            );
        }
    }
    assert_eq!(each(&deliveries(&shop).await, "/kind"), ["ALERTS_RESOLVED", "ALERTS_OPENED"]);
    let alerts = shop.get("{ alerts { nodes { likelyCauses { alert { title } } } } }").await;
    let alerts = alerts["nodes"].as_array().unwrap().iter();
    let blame =
        alerts.filter(|alert| alert["likelyCauses"][0]["alert"]["title"] == "Source has amounts");
    assert_eq!(blame.count(), 20);
}

#[tokio::test]
async fn separate_faults_are_told_separately_to_the_channels_that_want_them() {
    let shop = prompt(setup()).await;
    let mut all = webhook(&shop, 0, json!({})).await;
    let mut slack = Receiver::new(0).await;
    let filter = json!({ "tableIds": [shop.id("clean").await] });
    let channel = json!({ "name": "chat", "kind": "SLACK", "url": slack.url, "filter": filter });
    let channel = shop.ask(PUT, json!({ "input": channel })).await;
    assert_eq!(channel["target"], slack.url.trim_end_matches("/private-path"));
    shop.not_null("raw/id").await;
    shop.rule("<!channel> & co", "clean/id", json!({ "notNull": {} })).await;
    shop.spoil("raw/id", true).await;
    shop.spoil("clean/id", true).await;
    run(&shop).await;

    assert_eq!(each(&json!([all.json().await, all.json().await]), "/total"), ["1", "1"]);
    assert_holds(&slack.json().await["text"], "- [WARNING] &lt;!channel&gt; &amp; co on ");
    let test = "mutation($id: ID!) { testNotificationChannel(id: $id) { kind } }";
    shop.ask(test, json!({ "id": channel["id"] })).await;
    assert_eq!(slack.json().await["text"], "A test of the channel `chat`");
}

async fn a_muted_rule_is_heard_of_only_if_it_still_fails_afterwards(store: Engine) {
    let shop = prompt(setup().on(store).await).await;
    let mut receiver = webhook(&shop, 0, json!({ "filter": { "states": ["OPEN"] } })).await;
    let mute = "mutation($id: ID!, $until: DateTime) { muteAlert(id: $id, until: $until) { rule { mutedUntil } } }";
    let change = async |place, is_spoilt| {
        shop.spoil(place, is_spoilt).await;
        run(&shop).await;
    };
    shop.not_null("raw/id").await;
    shop.not_null("clean/id").await;
    change("raw/id", true).await;
    receiver.json().await;
    let (id, until) = (shop.newest_alert().await, "2999-01-01T00:00:00Z");
    shop.refuses(mute, json!({ "id": id, "until": "2020-01-01T00:00:00Z" }), "BAD_INPUT", "future")
        .await;
    assert_eq!(
        shop.ask(mute, json!({ "id": id, "until": until })).await["rule"]["mutedUntil"],
        until
    );

    for is_spoilt in [false, true, false, true] {
        change("raw/id", is_spoilt).await;
    }
    let lasting = shop.newest_alert().await;
    change("clean/id", true).await;
    assert_eq!(each(&receiver.json().await["items"], "/rule"), ["clean/id"]);
    assert_eq!(shop.ask(mute, json!({ "id": id })).await["rule"]["mutedUntil"], json!(null));
    assert_eq!(json!(each(&receiver.json().await["items"], "/alertId")), json!([lasting]));
}

async fn the_digest_lists_the_rules_that_failed(store: Engine) {
    let shop = prompt(setup().on(store).await).await;
    let mut receiver =
        webhook(&shop, 0, json!({ "wantsAlerts": false, "wantsDigest": true })).await;
    let digest = "mutation { sendDigest(wait: true) { state } }";
    shop.not_null("raw/id").await;
    shop.not_null("clean/id").await;
    run(&shop).await;
    assert_eq!(shop.get(digest).await["state"], "SUCCEEDED");
    for sql in
        ["INSERT INTO raw VALUES (NULL, 1)", "INSERT INTO raw VALUES (NULL, 1)", "DELETE FROM raw"]
    {
        shop.source.run(sql).await;
        run(&shop).await;
    }
    shop.get(digest).await;
    assert_eq!(
        rows(&receiver.json().await["items"], &["/rule", "/message"]),
        ["raw/id 2 times, most recently: 2 of 3 rows have no value in id"]
    );
    assert_eq!(each(&deliveries(&shop).await, "/kind"), ["DIGEST"]);
}

#[tokio::test]
#[ignore = "needs SMTP"]
async fn an_alert_and_a_scheduled_digest_arrive_by_mail() {
    let options = [
        "--smtp",
        &server("SMTP"),
        "--mail-from",
        "veinway@example.com",
        "--digest",
        "*/2 * * * * *",
    ];
    let shop = prompt(setup().with(&options)).await;
    let address = format!("{}@example.com", unique_name());
    let channel =
        json!({ "name": "mail", "kind": "EMAIL", "recipients": [address], "wantsDigest": true });
    shop.ask(PUT, json!({ "input": channel })).await;
    shop.rule("Has an id", "raw/id", json!({ "notNull": {} })).await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    for subject in ["Subject: [Veinway] `Has an id` on ", "Subject: [Veinway] Quality digest"] {
        let find = async || {
            let files = fs::read_dir(Path::new(&server("MAILDIR")).join("new")).unwrap();
            let mut mails = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
            mails.find(|mail| mail.contains(&format!("To: {address}")) && mail.contains(subject))
        };
        let mail = eventually("the mail has arrived", find).await;
        assert!(mail.contains("- [WARNING] Has an id on "), "{mail}");
        let ids = each(&deliveries(&shop).await, "/notificationId");
        assert!(ids.iter().any(|id| mail.contains(&format!("<{id}@example.com>"))), "{mail}");
    }
}

#[tokio::test]
async fn a_channel_that_could_not_work_is_refused() {
    let shop = Shop::new(PIPELINE).await;
    let url = Receiver::new(0).await.url;
    let cases = json!([
        [{ "kind": "WEBHOOK", "url": url, "secret": "short" }, "BAD_INPUT", "at least 16"],
        [{ "kind": "WEBHOOK", "url": url, "secret": "whsec_not base64 at all" }, "BAD_INPUT", "Base64"],
        [{ "kind": "SLACK", "url": "hooks/1" }, "BAD_INPUT", "not a URL"],
        [{ "kind": "EMAIL", "recipients": ["data@example.com"] }, "BAD_INPUT", "--smtp"],
        [{ "kind": "SLACK", "url": url, "filter": { "tags": ["glod"] } }, "NOT_FOUND", "tag named `glod`"],
    ]);
    for mut case in cases.as_array().unwrap().clone() {
        case[0]["name"] = "channel".into();
        let (code, words) = (case[1].as_str().unwrap(), case[2].as_str().unwrap());
        shop.refuses(PUT, json!({ "input": case[0] }), code, words).await;
    }
}

#[tokio::test]
async fn a_filter_follows_a_renamed_tag_and_owner() {
    let shop = prompt(setup()).await;
    let tag = shop.label("Tag", json!({ "name": "gold" }), "raw").await;
    let owner = shop.label("Owner", json!({ "name": "finance" }), "raw").await;
    let filter = json!({ "tags": ["GOLD"], "owners": ["finance"] });
    let mut receiver = webhook(&shop, 0, json!({ "filter": filter })).await;
    let alerts = "subscription($filter: AlertFilter, $after: String) {
        qualityAlerts(filter: $filter, after: $after) { alert { title } } }";
    let variables = json!({ "filter": filter, "after": shop.cursor().await });
    let mut stream = shop.subscribe(alerts, variables).await;
    for (step, place) in ["raw/id", "raw/amount"].into_iter().enumerate() {
        shop.not_null(place).await;
        shop.spoil(place, true).await;
        run(&shop).await;
        assert_eq!(receiver.json().await["items"][0]["rule"], place);
        assert_eq!(stream.reply().await["data"]["qualityAlerts"]["alert"]["title"], place);
        let input = format!("input: {{ name: \"new {step}\" }}");
        shop.get(&format!("mutation {{ updateTag(id: {tag}, {input}) {{ id }} }}")).await;
        shop.get(&format!("mutation {{ updateOwner(id: {owner}, {input}) {{ id }} }}")).await;
    }
}
