"""The official x402 package on a Solana node.

    serve RPC KEY MINT PAYEE   a facilitator, and a seller at /v1 and /v2; prints its URL
    buy RPC KEY URL VERSION    pays for a POST, and prints the answer
"""
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from x402 import x402ClientSync, x402FacilitatorSync
from x402.http import utils
from x402.mechanisms.svm.exact.register import register_exact_svm_client, register_exact_svm_facilitator
from x402.mechanisms.svm.signers import FacilitatorKeypairSigner, KeypairSigner
from x402.schemas import (PaymentPayload, PaymentPayloadV1, PaymentRequired, PaymentRequiredV1, PaymentRequirements,
                          PaymentRequirementsV1, ResourceInfo)

DEVNET = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1"
HEADERS = {1: ("X-PAYMENT", "X-PAYMENT-RESPONSE"), 2: ("PAYMENT-SIGNATURE", "PAYMENT-RESPONSE")}


def dump(model):
    return model.model_dump_json(by_alias=True, exclude_none=True)


def serve(rpc, key, mint, payee):
    signer = FacilitatorKeypairSigner.from_base58(key, rpc)
    facilitator = register_exact_svm_facilitator(x402FacilitatorSync(), signer, DEVNET)
    terms = dict(scheme="exact", asset=mint, pay_to=payee, max_timeout_seconds=60, extra={"feePayer": signer.get_addresses()[0]})
    offers = {
        1: PaymentRequirementsV1(network="solana-devnet", max_amount_required="1500", resource="http://seller/v1", **terms),
        2: PaymentRequirements(network=DEVNET, amount="1500", **terms),
    }

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body, headers=()):
            self.send_response(status)
            for header in (*headers, ("Content-Type", "application/json"), ("Content-Length", len(body.encode()))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

        def do_GET(self):
            if self.path == "/supported":
                return self.answer(200, dump(facilitator.get_supported()))
            version = int(self.path[-1])
            header = self.headers.get(HEADERS[version][0])
            if header is None and version == 1:
                return self.answer(402, dump(PaymentRequiredV1(accepts=[offers[1]])))
            if header is None:
                required = PaymentRequired(resource=ResourceInfo(url="http://seller/v2"), accepts=[offers[2]])
                return self.answer(402, "{}", [("PAYMENT-REQUIRED", utils.encode_payment_required_header(required))])
            payment = utils.decode_payment_signature_header(header)
            assert payment.x402_version == version and (version == 1 or payment.accepted == offers[2])
            receipt = facilitator.settle(payment, offers[version])
            self.answer(200 if receipt.success else 402, dump(receipt), [(HEADERS[version][1], utils.encode_payment_response_header(receipt))])

        def do_POST(self):
            order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            payment, requirements = (PaymentPayload, PaymentRequirements) if order["x402Version"] == 2 else (PaymentPayloadV1, PaymentRequirementsV1)
            act = {"/verify": facilitator.verify, "/settle": facilitator.settle}[self.path]
            self.answer(200, dump(act(payment.model_validate(order["paymentPayload"]), requirements.model_validate(order["paymentRequirements"]))))

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


def buy(rpc, key, url, version):
    signer, body = KeypairSigner.from_base58(key), {"order": "7"}
    first = httpx.post(url, json=body, timeout=60)
    assert first.status_code == 402, first.text
    if version == "2":
        required = utils.decode_payment_required_header(first.headers["PAYMENT-REQUIRED"])
    else:
        required = PaymentRequiredV1.model_validate(first.json())
    payment = register_exact_svm_client(x402ClientSync(), signer, rpc_url=rpc).create_payment_payload(required)
    paying, receipt = HEADERS[int(version)]
    paid = httpx.post(url, json=body, headers={paying: utils.encode_payment_signature_header(payment)}, timeout=60)
    assert paid.status_code == 200, paid.text
    receipt = utils.decode_payment_response_header(paid.headers[receipt])
    print(paid.json()["result"], receipt.success, receipt.payer == signer.address)


{"serve": serve, "buy": buy}[sys.argv[1]](*sys.argv[2:])
