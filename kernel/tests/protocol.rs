//! Tests of the framing under corruption, and of a node under valid and fuzzed requests.

use ambler_kernel::autoencoder::NETWORK_BYTES;
use ambler_kernel::cppn::{Activation, Cppn, Link, MAX_INPUTS, MAX_NODES, Node as CppnNode, Source, Weight};
use ambler_kernel::episode::{World, evaluate};
use ambler_kernel::protocol::*;
use ambler_kernel::{Genome, Terrain};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

fn encode_request(sequence_number: u32, request: &Request) -> Vec<u8> {
    encode_frame(sequence_number, request, &mut [0; MAX_REQUEST_BYTES]).unwrap().to_vec()
}

fn weights_request(bytes: &[u8]) -> Request<'_> {
    Request::Weights { offset: 0, bytes }
}

/// Decodes `stream`, and returns each frame's sequence number or error.
fn decode_sequence_numbers(stream: &[u8]) -> Vec<Result<u32, FrameError>> {
    let mut decoder = FrameDecoder::<MAX_REQUEST_BYTES>::default();
    let sequence_number = |payload: &[u8]| postcard::from_bytes::<(u32, Request)>(payload).unwrap().0;
    stream.iter().filter_map(|&byte| Some(decoder.push(byte)?.map(sequence_number))).collect()
}

#[test]
fn hello_frame_matches_the_documented_bytes() {
    // Computed with Python's `zlib.crc32`, and COBS-encoded without the `cobs` crate.
    assert_eq!(encode_request(1, &Request::Hello), [0x00, 0x02, 0x01, 0x05, 0xBE, 0x23, 0xC2, 0x58, 0x00]);
}

/// COBS starts a new block after 254 non-zero bytes, which must work at any offset in a frame.
#[test]
fn frames_of_any_length_round_trip_in_an_exact_size_buffer() {
    for length in 0..600 {
        let bytes = vec![7; length];
        let expected = encode_request(1, &weights_request(&bytes));
        assert_eq!(decode_sequence_numbers(&expected), [Ok(1)], "length {length}");
        assert_eq!(encode_frame(1, &weights_request(&bytes), &mut vec![9; expected.len()]), Ok(&expected[..]));
        assert_eq!(
            encode_frame(1, &weights_request(&bytes), &mut vec![9; expected.len() - 1]),
            Err(FrameError::TooLong)
        );
    }
}

#[test]
fn a_corrupted_byte_loses_at_most_one_frame() {
    let bytes: Vec<u8> = (0..700u32).map(|index| if index < 300 { 7 } else { (index % 5) as u8 }).collect();
    let frames = [1, 2, 3].map(|sequence_number| encode_request(sequence_number, &weights_request(&bytes)));
    for index in 0..frames[1].len() {
        let corruptions: [fn(&mut Vec<u8>, usize); 5] = [
            |frame, index| frame.insert(index, 0),
            |frame, index| frame.insert(index, 0x55),
            |frame, index| _ = frame.remove(index),
            |frame, index| frame[index] ^= 1 << (index % 8),
            |frame, index| frame.truncate(index),
        ];
        for corrupt in corruptions {
            let mut corrupted = frames.clone();
            corrupt(&mut corrupted[1], index);
            let received: Vec<_> = decode_sequence_numbers(&corrupted.concat()).into_iter().flatten().collect();
            let is_delimiter = index <= 1 || index == frames[1].len() - 1;
            assert!(
                received == [1, 3] || (is_delimiter && received == [1, 2, 3]),
                "corrupted byte {index}, received {received:?}"
            );
        }
    }
}

#[test]
fn empty_short_and_oversized_frames_are_discarded() {
    let valid = encode_request(9, &Request::Hello);
    assert_eq!(decode_sequence_numbers(&[&[0, 0, 0], &valid[..]].concat()), [Ok(9)]);
    for short in [&[1][..], &[2, 5], &[1, 1, 1, 1, 1], &[255, 1]] {
        assert_eq!(decode_sequence_numbers(&[short, &valid].concat()), [Err(FrameError::Corrupt), Ok(9)]);
    }
    // The tail of an oversized frame is discarded, even if it would be a valid frame by itself.
    for length in [MAX_REQUEST_BYTES, MAX_REQUEST_BYTES + 1, 3 * MAX_REQUEST_BYTES] {
        assert_eq!(
            decode_sequence_numbers(&[&vec![1; length], &valid[1..], &valid].concat()),
            [Err(FrameError::TooLong), Ok(9)]
        );
    }
    assert_eq!(
        encode_frame(1, &weights_request(&[1; MAX_REQUEST_BYTES]), &mut [0; MAX_REQUEST_BYTES]),
        Err(FrameError::TooLong)
    );
}

#[test]
fn usb_always_ends_a_frame_with_a_short_packet() {
    for length in 1..200 {
        let frame = vec![1; length];
        let packets: Vec<_> = split_usb_packets(&frame, 64).collect();
        let (last, full) = packets.split_last().unwrap();
        assert!(last.len() < 64 && full.iter().all(|packet| packet.len() == 64) && packets.concat() == frame);
    }
}

/// Records each response, and asserts that its frame fits `MAX_RESPONSE_BYTES`.
#[derive(Default)]
struct MockPlatform(Vec<Vec<u8>>);

impl Platform for MockPlatform {
    fn send_response(&mut self, response: &Response) {
        encode_frame(u32::MAX, response, &mut [0; MAX_RESPONSE_BYTES]).unwrap();
        self.0.push(postcard::to_slice(response, &mut [0; MAX_RESPONSE_BYTES]).unwrap().to_vec());
    }

    fn on_heartbeat(&mut self) {}

    fn cycle_count(&mut self) -> u64 {
        0
    }

    fn describe_board(&mut self) -> (&'static str, u32, u32) {
        ("a-board-with-rather-a-long-name", u32::MAX, u32::MAX)
    }
}

impl MockPlatform {
    fn send_request(&mut self, node: &mut Node, request: Request) -> Response<'_> {
        node.handle_request(&request, self);
        postcard::from_bytes(self.0.last().unwrap()).unwrap()
    }
}

fn build_largest_cppn() -> Cppn {
    let node = CppnNode { activation: Activation::Gaussian, bias: Weight::MIN, gain: Weight::MIN };
    let mut cppn = Cppn::new(MAX_INPUTS, &[node; MAX_NODES]).unwrap();
    for (to, input) in (0..MAX_NODES as u8).flat_map(|to| (0..3).map(move |input| (to, input))) {
        cppn.connect(Link { from: Source::Input(input), to, weight: Weight::MIN, enabled: true }).unwrap();
    }
    cppn
}

#[test]
fn node_evaluates_only_with_matching_world_and_weights_hashes() {
    let (mut buffer, world, cppn) = ([0; NETWORK_BYTES], World { steps: 30, ..World::default() }, build_largest_cppn());
    let (mut node, mut platform, weights) = (Node::new(Some(&mut buffer)), MockPlatform::default(), [3; NETWORK_BYTES]);
    let bytes = postcard::to_slice(&cppn, &mut [0; 4000]).unwrap().to_vec();
    let task = Task {
        world_hash: hash_world(&world),
        weights_hash: Some(hash_bytes(&weights)),
        genome: &[0x5A; 116],
        terrain: TerrainEncoding::Cppn(&bytes),
    };
    assert_eq!(
        decode_sequence_numbers(&encode_request(u32::MAX, &Request::Evaluate(task))),
        [Ok(u32::MAX)],
        "the longest task must fit"
    );

    let not_loaded = Response::Error(ErrorCode::NotLoaded);
    assert_eq!(platform.send_request(&mut node, Request::Evaluate(task)), not_loaded);
    assert_eq!(platform.send_request(&mut node, Request::World(world)), Response::Ack(task.world_hash));
    assert_eq!(platform.send_request(&mut node, Request::Evaluate(task)), not_loaded);
    assert_eq!(platform.send_request(&mut node, weights_request(&weights)), Response::Ack(hash_bytes(&weights)));

    let Response::Result(result) = platform.send_request(&mut node, Request::Evaluate(task)) else { panic!() };
    let terrain = Terrain::from_cppn(&cppn);
    assert_eq!(result.outcome, evaluate(&Genome::from_bytes(task.genome).unwrap(), &terrain, &world));
    let error = ambler_kernel::autoencoder::Autoencoder(&weights).reconstruction_error(&terrain);
    assert_eq!((result.measures.cppn_node_count, result.measures.reconstruction_error), (64, Some(error)));

    // Both of these overwrite weights.
    for request in [weights_request(&[4]), Request::Trace(ambler_kernel::golden::TRACE_COUNT as u32 - 1)] {
        platform.send_request(&mut node, weights_request(&weights));
        platform.send_request(&mut node, request);
        assert_eq!(platform.send_request(&mut node, Request::Evaluate(task)), not_loaded);
    }
    assert_eq!(
        platform.send_request(&mut Node::new(None), weights_request(&[1])),
        Response::Error(ErrorCode::NoAutoencoder)
    );
}

/// Valid requests are mutated, and then framed with a correct CRC so that they pass the decoder. `AMBLER_RANDOM_CASES`
/// sets the number of cases.
#[test]
fn fuzzed_streams_and_requests_never_panic_or_lose_the_next_frame() {
    struct RawBytes<'a>(&'a [u8]);
    impl serde::Serialize for RawBytes<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeTuple;
            let mut tuple = serializer.serialize_tuple(self.0.len())?;
            self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
            tuple.end()
        }
    }
    let (mut rng, mut buffer, world) =
        (ChaCha8Rng::seed_from_u64(1), [0; NETWORK_BYTES], World { steps: 3, ..World::default() });
    let mut cppn = Cppn::new(1, &[CppnNode::new(Activation::Square, Weight::ONE)]).unwrap();
    cppn.connect(Link { from: Source::Input(0), to: 0, weight: Weight::ONE, enabled: true }).unwrap();
    let cppn = postcard::to_slice(&cppn, &mut [0; 100]).unwrap().to_vec();
    let task = |terrain| {
        Request::Evaluate(Task { world_hash: hash_world(&world), weights_hash: None, genome: &[0xA7; 36], terrain })
    };
    let seeds = [
        Request::World(world),
        Request::Trace(200),
        weights_request(&[1; 40]),
        task(TerrainEncoding::Cppn(&cppn)),
        task(TerrainEncoding::Heights(&[1; 800])),
    ];

    let (mut node, mut decoder, mut result_count) =
        (Node::new(Some(&mut buffer)), FrameDecoder::<MAX_REQUEST_BYTES>::default(), 0);
    let case_count = std::env::var("AMBLER_RANDOM_CASES").map_or(20_000, |count| count.parse().unwrap());
    for case in 0..case_count {
        let mut random_below = |count: usize| rng.next_u32() as usize % count;
        let mut message = postcard::to_slice(&seeds[case % seeds.len()], &mut [0; 1000]).unwrap().to_vec();
        for _ in 0..random_below(4) {
            match (random_below(3), random_below(message.len())) {
                (0, index) => message.insert(index, random_below(256) as u8),
                (1, index) if message.len() > 1 => _ = message.remove(index),
                (_, index) => message[index] = [0, 0xFF, random_below(256) as u8][random_below(3)],
            }
        }
        let zero_interval = 1 + random_below(3000);
        let noise: Vec<u8> = (0..random_below(40).pow(2) * 2)
            .map(|_| if random_below(zero_interval) == 0 { 0 } else { 1 + random_below(255) as u8 })
            .collect();
        assert!(noise.iter().all(|&byte| !matches!(decoder.push(byte), Some(Ok(_)))));

        let sent = encode_frame(0, &RawBytes(&message), &mut [0; MAX_REQUEST_BYTES]).unwrap().to_vec();
        let received: Vec<_> = sent.iter().filter_map(|&byte| Some(decoder.push(byte)?.ok()?[1..].to_vec())).collect();
        assert_eq!(received, [message]);
        if let Ok(request) = postcard::from_bytes(&received[0]) {
            result_count +=
                usize::from(matches!(MockPlatform::default().send_request(&mut node, request), Response::Result(_)));
        }
    }
    assert!(result_count > case_count / 100, "only {result_count} requests ran an episode");
}
