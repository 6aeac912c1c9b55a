"""What kubestow asks of AWS, how it signs that, and what it makes of the answers."""

import functools
import json
import os
import re
import sys
import time
import unittest

import botocore.auth
import botocore.awsrequest
import botocore.credentials
import botocore.serialize
import botocore.session
from clouds import KEYS, REGION, TEMPLATE_TAG, Aws, aws_error, moto, zone
from control_plane import ControlPlane, wait_for
from objects import clear, pod, workload
from product import run
from replica import Replica
from servers import Mock, Relay

EXPIRY = "2100-01-01T00:00:00Z"
service_model = functools.cache(botocore.session.get_session().get_service_model)


def unflattened(shape, prefix, fields, is_ec2):
    """The parameters that these form fields stand for, by the API's own model."""
    if not any(key == prefix or key.startswith(prefix + ".") or not prefix for key in fields):
        return None
    if shape.type_name == "structure":
        def key_of(name, member):
            written = member.serialization.get("queryName") or member.serialization.get("name", name)
            return f"{prefix}.".lstrip(".") + written[0].upper() + written[1:]

        members = {name: unflattened(member, key_of(name, member), fields, is_ec2) for name, member in shape.members.items()}
        return {name: value for name, value in members.items() if value is not None}
    if shape.type_name == "list":
        items = (unflattened(shape.member, f"{prefix}{'' if is_ec2 else '.member'}.{number}", fields, is_ec2)
                 for number in range(1, 101))
        return [item for item in items if item is not None]
    return fields[prefix] if shape.type_name == "string" else json.loads(fields[prefix])


class AwsRequests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.moto = cls.enterClassContext(moto())

    def setUp(self):
        self.aws = self.enterContext(Aws(self.plane, self.moto))
        self.addCleanup(clear, self.plane, [("v1", "Pod"), ("v1", "Node"), ("apps/v1", "DaemonSet")])

    def command(self, *arguments, keys=KEYS):
        result = run(*arguments, "--provider=aws", *self.aws.flags, env={
            "PATH": os.environ["PATH"], "HOME": str(self.plane.folder), "KUBECONFIG": str(self.plane.kubeconfig),
            "AWS_REGION": REGION,
            "AWS_ENDPOINT_URL": self.aws.url, **keys})
        self.assertNotIn("hunter2", result.stdout + result.stderr)
        return result

    def described(self, kind):
        result = self.command("snapshot")
        self.assertEqual(result.returncode, 0, result.stderr)
        return {each["metadata"]["name"]: each for each in json.loads(result.stdout)["items"] if each["kind"] == kind}

    def assert_signed_as_by_botocore(self, request, key_id, secret):
        authorization = request["headers"]["Authorization"]
        service, names, signature = re.search(r"/([a-z2]+)/aws4_request, ?SignedHeaders=(\S+), ?Signature=(\w+)",
                                              authorization).groups()
        self.assertIn(f"Credential={key_id}/", authorization)
        signed = {name: value for name, value in request["headers"].items() if name.lower() in names.split(";")}
        self.assertLessEqual({name.lower() for name in request["headers"] if name.startswith("X-Amz") or name == "Host"},
                             set(names.split(";")))
        theirs = botocore.awsrequest.AWSRequest(request["method"], self.aws.url + request["path"], signed, request["body"])
        theirs.context["timestamp"] = request["headers"]["X-Amz-Date"]
        signer = botocore.auth.SigV4Auth(botocore.credentials.Credentials(key_id, secret), service, REGION)
        self.assertEqual(signature, signer.signature(signer.string_to_sign(theirs, signer.canonical_request(theirs)), theirs))
        return service

    def assert_as_botocore_would_send(self, request):
        """Returns the request's parameters."""
        service = self.assert_signed_as_by_botocore(request, KEYS["AWS_ACCESS_KEY_ID"], KEYS["AWS_SECRET_ACCESS_KEY"])
        model = service_model(service)
        operation = model.operation_model(request["fields"].get("Action", "DescribeNodegroup"))
        parameters = (unflattened(operation.input_shape, "", request["fields"], model.protocol == "ec2") if request["fields"]
                      else {"clusterName": "test", "nodegroupName": "managed"})
        theirs = botocore.serialize.create_serializer(model.protocol).serialize_to_request(parameters, operation)
        fields = {key: str(value) for key, value in (theirs["body"] or {}).items()}
        self.assertEqual((request["method"], request["path"], request["fields"]), (theirs["method"], theirs["url_path"], fields))
        return parameters

    def add_groups_of_every_kind(self):
        aws = self.aws
        aws.add_group("tagged & odd", "a", 1, instance_type="g4dn.xlarge", tags={
            TEMPLATE_TAG + "label/tier": "gpu", TEMPLATE_TAG + "taint/gpu": "yes:NoSchedule",
            TEMPLATE_TAG + "resources/pods": "20"})
        aws.add_group("mixed", "ab", MixedInstancesPolicy={"LaunchTemplate": {
            "LaunchTemplateSpecification": aws.launch_template("m5.24xlarge"),
            "Overrides": [{"InstanceType": "r5.xlarge"}, {"InstanceType": "c5.2xlarge"}]}})
        aws.scaling.create_launch_configuration(LaunchConfigurationName="old", ImageId=aws.image, InstanceType="t3.medium")
        aws.add_group("old", "b", LaunchConfigurationName="old")
        eks = aws.client("eks")
        eks.create_cluster(name="test", roleArn="arn:aws:iam::123456789012:role/eks", resourcesVpcConfig={})
        eks.create_nodegroup(clusterName="test", nodegroupName="managed", subnets=[aws.subnet("c")],
                             nodeRole="arn:aws:iam::123456789012:role/n",
                             labels={"team": "search"}, taints=[{"key": "team", "value": "search", "effect": "NO_EXECUTE"}])
        aws.add_group("managed", "c", instance_type="z9.future",
                      tags={"eks:cluster-name": "test", "eks:nodegroup-name": "managed"})
        future = b"""<DescribeInstanceTypesResponse><instanceTypeSet><item>
            <vCpuInfo><defaultVCpus>4</defaultVCpus></vCpuInfo><memoryInfo><sizeInMiB>8192</sizeInMiB></memoryInfo>
            <networkInfo><maximumNetworkInterfaces>3</maximumNetworkInterfaces>
            <ipv4AddressesPerInterface>6</ipv4AddressesPerInterface></networkInfo>
            </item></instanceTypeSet></DescribeInstanceTypesResponse>"""
        aws.meddle = lambda fields, forward: (200, future) if fields.get("Action") == "DescribeInstanceTypes" else forward()

    def test_groups_and_subnets_fill_a_snapshot(self):
        self.add_groups_of_every_kind()
        groups = self.described("NodeGroup")
        tagged = groups["tagged & odd"]
        self.assertEqual(tagged["spec"], {"zones": [zone("a")], "subnets": [self.aws.subnet("a")], "instanceType": "g4dn.xlarge",
                                          "labels": {"tier": "gpu"},
                                          "taints": [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}],
                                          "minSize": 0, "maxSize": 200})
        self.assertEqual((len(tagged["status"]["providerIDs"]), tagged["status"]["estimatedAllocatable"]), (1, {"pods": "20"}))
        self.assertEqual((groups["mixed"]["spec"]["instanceType"], list(groups["mixed"]["spec"]["allocatable"])),
                         ("r5.xlarge", ["memory"]))
        self.assertEqual(groups["old"]["spec"]["instanceType"], "t3.medium")
        managed = groups["managed"]
        self.assertEqual((managed["spec"]["labels"]["team"], managed["spec"]["taints"][0]["effect"]), ("search", "NoExecute"))
        self.assertEqual(managed["status"]["estimatedAllocatable"]["pods"], "17")
        self.assertEqual(self.described("Subnet")[self.aws.subnet("b")]["status"], {"availableAddresses": 251})

        self.plane.create(pod("waiting", "1"))
        self.assertEqual([each["nodeGroup"] for each in json.loads(self.command("plan", "-o", "json").stdout)["newNodes"]],
                         ["old"])
        self.plane.create(workload("cilium", None, "DaemonSet", "kube-system"))
        self.assertEqual(self.described("Subnet"), {})

    def test_pages_are_followed_and_a_missing_permission_is_a_warning(self):
        template = self.aws.launch_template("m5.large")
        for number in range(102):
            self.aws.add_group(f"g{number}", "a", LaunchTemplate=template)
        self.aws.meddle = lambda fields, forward: aws_error("UnauthorizedOperation",
                                                            403) if fields["Action"] == "DescribeSubnets" else forward()
        self.assertEqual(len(self.described("NodeGroup")), 102)
        self.assertIn("subnets that run out of addresses are not noticed", self.command("plan").stderr)
        for answer in (aws_error("AccessDenied", 403), (200, b"<html>Sign in</html>")):
            self.aws.meddle = lambda fields, forward: answer
            self.assertEqual(self.command("snapshot").returncode, 3)

    def test_every_request_is_as_botocore_would_send_it(self):
        self.add_groups_of_every_kind()
        self.aws.serve()
        self.plane.create({**pod("waiting", "1", nodeSelector={"topology.kubernetes.io/zone": zone("b")}), "status": {
            "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}})
        others = self.aws.meddle

        def never_launch(fields, forward):
            status, body = others(fields, forward)
            return status, re.sub(rb"(>old</AutoScalingGroupName>.*?)<Instances>.*?</Instances>", rb"\1", body, 1, re.S)

        def actions():
            return {each["fields"].get("Action") for each in self.aws.requests}

        flags = ["--autoscale", "--cloud-provider=aws", *self.aws.flags, "--nodes=0:5:old", "--scan-interval=1s",
                 "--expander=least-waste",
                 "--balance-similar-node-groups", "--skip-nodes-with-system-pods=false", "--v=4", "--max-node-provision-time=3s"]
        self.aws.meddle = never_launch
        with Replica(self.plane.kubeconfig, *flags, environment=self.aws.environment):
            wait_for("a look at the activities", lambda: "DescribeScalingActivities" in actions())
        self.aws.meddle = others
        with Replica(self.plane.kubeconfig, *flags, environment=self.aws.environment):
            wait_for("a termination", lambda: "TerminateInstanceInAutoScalingGroup" in actions())
        self.assertEqual(len(actions()), 9)

        for request in self.aws.requests:
            self.assert_as_botocore_would_send(request)

    def test_each_source_of_credentials(self):
        folder = self.plane.folder
        (folder / "token").write_text("hunter2-token\n")
        (folder / "keys").write_bytes(b"# mine\r\n[default]\r\naws_access_key_id = AKIAFILE\r\naws_secret_access_key=hunter2\r\n")
        (folder / "print keys.py").write_text("""print('{"AccessKeyId": "AKIAPROCESS", "SecretAccessKey": "hunter2"}')""")
        (folder / "config").write_text("[profile tool]\ns3 =\n  region = x\n"
                                       f'credential_process = {sys.executable} "{folder}/print keys.py"\n'
                                       "[profile role]\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = tool\n"
                                       "external_id = ours\n[profile loop]\nrole_arn = r\nsource_profile = loop\n"
                                       "[profile node]\nrole_arn = r\ncredential_source = Ec2InstanceMetadata\n")
        config = {"AWS_CONFIG_FILE": str(folder / "config")}

        def agent(request, _):
            keys = {"AccessKeyId": "AKIAAGENT", "SecretAccessKey": "hunter2", "Token": "t", "Expiration": EXPIRY}
            return (200, keys) if request.headers["Authorization"] == "hunter2-token" else (401, {})

        def sts(fields, forward):
            if not fields["Action"].startswith("AssumeRole"):
                return forward()
            if fields["Action"] == "AssumeRole":
                self.assert_signed_as_by_botocore(self.aws.requests[-1], "AKIAPROCESS", "hunter2")
            key_id = {"hunter2-token": "AKIAROLE", "ours": "AKIACHAINED"}[fields.get("WebIdentityToken") or fields["ExternalId"]]
            self.assertEqual(forward()[0], 200)
            return 200, (f"<R><Credentials><AccessKeyId>{key_id}</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey>"
                         f"<SessionToken>t</SessionToken><Expiration>{EXPIRY}</Expiration></Credentials></R>").encode()

        self.aws.meddle = sts
        with Mock(agent) as server:
            for key_id, keys in {
                    "AKIAFILE": {"AWS_SHARED_CREDENTIALS_FILE": str(folder / "keys")},
                    "AKIAPROCESS": {**config, "AWS_PROFILE": "tool"},
                    "AKIACHAINED": {**config, "AWS_PROFILE": "role"},
                    "AKIAROLE": {"AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/r",
                                 "AWS_WEB_IDENTITY_TOKEN_FILE": str(folder / "token")},
                    "AKIAAGENT": {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{server.port}/v1/credentials",
                                  "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(folder / "token")}}.items():
                result = self.command("snapshot", keys=keys)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assert_signed_as_by_botocore(self.aws.requests[-1], key_id, "hunter2")
        for keys, complaint in (({}, "does not use the node's role"),
                                ({**config, "AWS_PROFILE": "node"}, "does not use the node's role"),
                                ({**config, "AWS_PROFILE": "loop"}, "is in a loop")):
            result = self.command("snapshot", keys=keys)
            self.assertEqual(result.returncode, 2)
            self.assertIn(complaint, result.stderr)

    def test_keys_serve_until_they_expire_if_their_renewal_fails(self):
        soon, answers = time.strftime("%FT%TZ", time.gmtime(time.time() + 200)), []

        def agent(*_):
            answers.append(500 if answers else 200)
            return answers[-1], {"AccessKeyId": "AKIAAGENT", "SecretAccessKey": "hunter2", "Expiration": soon}

        self.aws.add_group("general", "a")
        with Mock(agent) as server:
            result = self.command("snapshot", keys={"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{server.port}/"})
        self.assertEqual((result.returncode, answers[:2]), (0, [200, 500]))

    def test_endpoints_follow_the_partition_and_the_settings(self):
        for host, settings in {
                "autoscaling.eusc-de-east-1.amazonaws.eu": {"AWS_REGION": "eusc-de-east-1"},
                "autoscaling.us-isob-east-1.sc2s.sgov.gov": {"AWS_REGION": "us-isob-east-1"},
                "autoscaling-fips.us-east-1.amazonaws.com": {"AWS_REGION": "us-east-1", "AWS_USE_FIPS_ENDPOINT": "true"},
                "autoscaling.us-gov-west-1.amazonaws.com": {"AWS_REGION": "us-gov-west-1", "AWS_USE_FIPS_ENDPOINT": "true"},
                "autoscaling.eu-west-1.api.aws": {"AWS_USE_DUALSTACK_ENDPOINT": "true"}}.items():
            with Relay(self.plane.port, as_proxy=True) as proxy:
                self.command("snapshot", keys={**KEYS, **settings, "AWS_ENDPOINT_URL": "",
                                               "HTTPS_PROXY": f"http://127.0.0.1:{proxy.port}"})
            self.assertEqual(proxy.connects, [f"{host}:443"])

    def test_repeated_discovery_flags_must_all_match(self):
        self.aws.add_group("ours", "a", tags={TEMPLATE_TAG + "resources/pods": "many"})
        self.aws.add_group("theirs", "a", cluster="other")
        self.aws.flags = [f"--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/{key}" for key in ("enabled", "test")]
        self.assertEqual(list(self.described("NodeGroup")), ["ours"])
        self.assertIn("resources/pods is not understood", self.command("plan").stderr)

    def test_an_error_of_eks_is_quoted_unless_it_repeats_the_request(self):
        self.aws.add_group("managed", "a", tags={"eks:cluster-name": "test", "eks:nodegroup-name": "managed"})
        for message, shown in (("not authorized to perform", "HTTP 403: not authorized"),
                               ("The request signature we calculated does not match: hunter2", "failed: HTTP 403\n")):
            self.aws.meddle = lambda fields, forward: forward() if fields else (403, {"message": message})
            self.assertIn(shown, self.command("snapshot").stderr)

    def test_a_group_that_chooses_by_attributes_is_planned_on_likely_types(self):
        aws, matching = self.aws, ["g4ad.xlarge", "m5.xlarge", "m6a.xlarge", "r5.8xlarge", "z9.future"]
        aws.add_group("flexible", "a", MixedInstancesPolicy={"LaunchTemplate": {
            "LaunchTemplateSpecification": aws.launch_template("m5.large"), "Overrides": [{"InstanceType": "m5.large"}]}})
        override = b"""<Overrides><member><InstanceRequirements><VCpuCount><Min>4</Min></VCpuCount>
            <MemoryMiB><Min>16384</Min></MemoryMiB><CpuManufacturers><member>intel</member><member>amd</member></CpuManufacturers>
            <OnDemandMaxPricePercentageOverLowestPrice>20</OnDemandMaxPricePercentageOverLowestPrice>
            </InstanceRequirements></member></Overrides>"""
        in_template = b"""<instanceRequirements><vCpuCount><min>4</min></vCpuCount><memoryMiB><min>16384</min></memoryMiB>
            <cpuManufacturerSet><item>intel</item><item>amd</item></cpuManufacturerSet></instanceRequirements>"""
        edits = {}

        def meddle(fields, forward):
            action = fields["Action"]
            if action == "GetInstanceTypesFromInstanceRequirements":
                items = "".join(f"<item><instanceType>{name}</instanceType></item>" for name in matching)
                return 200, f"<{action}Response><instanceTypeSet>{items}</instanceTypeSet></{action}Response>".encode()
            status, body = forward()
            if action == "DescribeImages":  # The emulator keeps no architecture for a registered image.
                body = re.sub(rb"<architecture.*?(/>|</architecture>)", b"", body).replace(
                    b"<imageId>", b"<architecture>x86_64</architecture><imageId>")
            for pattern, replacement in edits.items():
                body = re.sub(pattern, replacement, body, flags=re.S)
            return status, body

        aws.meddle = meddle
        self.plane.create_all(pod(f"p{index}", "10m") for index in range(150))
        for edits in ({rb"<Overrides>.*</Overrides>": b"", rb"<instanceType>.*?</instanceType>": in_template},
                      {rb"<Overrides>.*</Overrides>": override.replace(b">20<", b">999999<")},
                      {rb"<Overrides>.*</Overrides>": override}):
            self.assertEqual(len(json.loads(self.command("plan", "-o", "json").stdout)["newNodes"]), 3)
            asked = [each for each in aws.requests if each["fields"]["Action"].startswith("GetInstanceTypes")][-1]
            self.assertEqual(self.assert_as_botocore_would_send(asked), {
                "ArchitectureTypes": ["x86_64"], "VirtualizationTypes": ["hvm"],
                "InstanceRequirements": {"VCpuCount": {"Min": 4}, "MemoryMiB": {"Min": 16384},
                                         "CpuManufacturers": ["intel", "amd"]}})
        aws.scaling.set_desired_capacity(AutoScalingGroupName="flexible", DesiredCapacity=1)
        edits[rb"<InstanceType>.*?</InstanceType>"] = b"<InstanceType>r5.8xlarge</InstanceType>"
        group = self.described("NodeGroup")["flexible"]
        self.assertEqual((group["spec"]["instanceType"], group["status"]["mixesTypes"]), ("r5.8xlarge", True))

    def test_the_scheduler_asks_for_the_groups_only_once(self):
        self.aws.add_group("general", "a")

        def count(action):
            return sum(each["fields"]["Action"] == action for each in self.aws.requests)

        with Replica(self.plane.kubeconfig, "--schedule", "--provider=aws", *self.aws.flags, "--scan-interval=1s",
                     environment=self.aws.environment):
            wait_for("three rounds", lambda: count("DescribeSubnets") >= 4, pause=0.1)
        self.assertEqual(count("DescribeAutoScalingGroups"), 1)
