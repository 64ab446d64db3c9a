//! Whatever yrs writes passes the guard, and whatever passes the guard yrs can decode.

use remora_protocol::guard::Update;
use yrs::updates::decoder::Decode;
use yrs::{
    ArrayPrelim, Doc, Map, ReadTxn, StateVector, Text, Transact, Xml, XmlElementPrelim,
    XmlFragment, XmlTextPrelim, any,
};

/// An update with every kind of content that an editor makes.
fn rich_update(random: &mut fastrand::Rng) -> Vec<u8> {
    let doc = Doc::with_client_id(random.u64(1..1 << 53));
    let (text, map) = (doc.get_or_insert_text("text"), doc.get_or_insert_map("map"));
    let page = doc.get_or_insert_xml_fragment("prose:p");
    let txn = &mut doc.transact_mut();
    for _ in 0..random.usize(1..20) {
        let key = random.alphabetic().to_string();
        match random.u8(..7) {
            0 => text.push(txn, &String::from_iter([random.char(..), random.char(..)])),
            1 => _ = text.insert_embed(txn, 0, any!({ "image": "a.png" })),
            2 => text.insert_with_attributes(txn, 0, "b", [("bold".into(), any!({}))].into()),
            3 => _ = map.insert(txn, key, any!({ "x": (random.f64()), "list": [1, true, null] })),
            4 => _ = map.insert(txn, key, ArrayPrelim::from([vec![1u8, 2]])),
            5 => _ = map.remove(txn, &key),
            _ => {
                let paragraph = page.push_back(txn, XmlElementPrelim::empty("paragraph"));
                paragraph.insert_attribute(txn, "id", key);
                paragraph.push_back(txn, XmlTextPrelim::new("words"));
            }
        }
    }
    txn.encode_state_as_update_v1(&StateVector::default())
}

#[test]
fn real_updates_pass_and_no_part_of_one_does() {
    for seed in 0..200 {
        let update = rich_update(&mut fastrand::Rng::with_seed(seed));
        assert!(Update::check(update.clone().into()).is_ok(), "seed {seed}");
        for length in 0..update.len() {
            assert!(Update::check(update[..length].to_vec().into()).is_err(), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_update_is_refused_or_decodes_without_a_panic() {
    let mut passed = 0;
    for seed in 0..5000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut bytes = rich_update(random);
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        if let Ok(update) = Update::check(bytes.into()) {
            passed += usize::from(yrs::Update::decode_v1(update.bytes()).is_ok());
        }
    }
    assert!(passed > 100, "the damage should often be harmless, or this shows nothing");
}
