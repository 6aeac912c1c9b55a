"""What stands behind each provider in the tests: its groups, and a Node for each of their instances."""

import contextlib
import itertools
import os
import subprocess
import urllib.parse
import urllib.request

import boto3
from control_plane import free_port, wait_for
from objects import node
from product import make
from replica import LOOPBACK
from servers import Mock

REGION = "eu-west-1"
KEYS = {"AWS_ACCESS_KEY_ID": "AKIATEST", "AWS_SECRET_ACCESS_KEY": "hunter2/+secret", "AWS_SESSION_TOKEN": "session+/token="}
TEMPLATE_TAG = "k8s.io/cluster-autoscaler/node-template/"
CAPI = "cluster.x-k8s.io"
numbers = itertools.count()


def zone(letter):
    return REGION + letter


class Cloud:
    """A group's nodes have 8 cores, unless `sizes` says otherwise."""

    environment = {}

    def __init__(self, plane):
        self.plane, self.sizes, self.taints, self.never_joins = plane, {}, {}, set()

    def serve(self):
        """Registers a Node for each instance, and deletes those whose instance is gone."""
        nodes = {each["spec"].get("providerID"): each for each in self.plane.list("v1", "Node")}
        instances = self.instances()
        for name, (group, in_zone, provider_id, address) in instances.items():
            if nodes.pop(provider_id, None) is None and group not in self.never_joins:
                made = node(name, in_zone, "8", address=address, providerID=provider_id, taints=self.taints.get(group))
                made["status"]["capacity"].update(self.sizes.get(group, {}))
                self.plane.create(made)
        for provider_id, gone in nodes.items():
            if provider_id:
                self.plane.delete(gone)


class Simulated(Cloud):
    name, flags = "simulated", []

    def add_group(self, name, letters, size=0, least=0, most=200):
        self.plane.create(make("kubestow.dev/v1", "NodeGroup", name, spec={
            "zones": list(map(zone, letters)), "allocatable": {"cpu": "8", "memory": "32Gi"}, "minSize": least, "maxSize": most}))
        self.plane.create_all(node(f"{name}-{index}", zone(letters[0]), "8", {"kubestow.dev/node-group": name})
                              for index in range(size))

    def serve(self):
        pass

    def desired(self):
        groups = [each["metadata"]["labels"].get("kubestow.dev/node-group") for each in self.plane.list("v1", "Node")]
        return {name: groups.count(name)
                for name in (each["metadata"]["name"] for each in self.plane.list("kubestow.dev/v1", "NodeGroup"))}


class ClusterApi(Cloud):
    name, flags = "cluster-api", ["--node-group-auto-discovery=clusterapi:clusterName=test"]
    KINDS = [(f"{CAPI}/v1beta1", "MachineDeployment"), (f"{CAPI}/v1beta1", "Machine"),
             (f"infrastructure.{CAPI}/v1beta1", "TestTemplate"), (f"{CAPI}/v1beta1", "MachineSet")]

    @classmethod
    def install(cls, plane):
        for api_version, kind in cls.KINDS:
            group, plural = api_version.partition("/")[0], kind.lower() + "s"
            plane.create(make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
                "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1beta1", "served": True, "storage": True,
                              "subresources": {"scale": {"specReplicasPath": ".spec.replicas",
                                                         "statusReplicasPath": ".status.replicas"}},
                              "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}))
        plane.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def add_group(self, name, letters, size=0, least=0, most=200, cluster="test"):
        template = make(*self.KINDS[2], name, "default", status={"capacity": {"cpu": "8", "memory": "1Mi"}})
        self.plane.request("POST", f"/apis/infrastructure.{CAPI}/v1beta1/namespaces/default/testtemplates", template)
        deployment = make(*self.KINDS[0], name, "default", spec={"clusterName": cluster, "replicas": size, "template": {"spec": {
            "failureDomain": zone(letters),
            "infrastructureRef": {"apiVersion": self.KINDS[2][0], "kind": "TestTemplate", "name": name}}}})
        deployment["metadata"]["annotations"] = {f"{CAPI}/cluster-api-autoscaler-node-group-min-size": str(least),
                                                 f"{CAPI}/cluster-api-autoscaler-node-group-max-size": str(most),
                                                 "capacity.cluster-autoscaler.kubernetes.io/memory": "16Gi"}
        self.plane.create(deployment)

    def add_machine_set(self, group, revision, replicas):
        made = make(*self.KINDS[3], f"{group}-{revision}", "default", {f"{CAPI}/deployment-name": group},
                    spec={"replicas": replicas})
        made["metadata"]["annotations"] = {"machinedeployment.clusters.x-k8s.io/revision": str(revision)}
        return self.plane.create(made)

    def machines(self, group):
        return [each for each in self.plane.list(*self.KINDS[1])
                if each["metadata"]["labels"][f"{CAPI}/deployment-name"] == group]

    def instances(self):
        """Plays the MachineSet controller first."""
        found = {}
        for deployment in self.plane.list(*self.KINDS[0]):
            group, wanted = deployment["metadata"]["name"], deployment["spec"]["replicas"]
            in_zone = deployment["spec"]["template"]["spec"]["failureDomain"]
            machines = sorted(self.machines(group),
                              key=lambda each: f"{CAPI}/delete-machine" in each["metadata"].get("annotations", {}))
            for surplus in machines[wanted:]:
                assert surplus["metadata"].get("annotations"), "it shrank without saying which machine is to go"
                self.plane.delete(surplus)
            while len(machines) < wanted:
                name = f"{group}-{next(numbers)}"
                machines.append(self.plane.create(make(*self.KINDS[1], name, "default", {f"{CAPI}/deployment-name": group},
                                                       spec={"providerID": f"test://{name}", "failureDomain": in_zone})))
            found.update({each["metadata"]["name"]: (group, in_zone, each["spec"]["providerID"], None)
                          for each in machines[:wanted]})
        return found

    def desired(self):
        return {each["metadata"]["name"]: each["spec"]["replicas"] for each in self.plane.list(*self.KINDS[0])}


@contextlib.contextmanager
def moto():
    """Gives its URL."""
    port = free_port()
    with subprocess.Popen([os.environ["KUBESTOW_MOTO"], "-H", "127.0.0.1", "-p", str(port)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, env={"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}) as process:
        def is_up():
            with contextlib.suppress(OSError), LOOPBACK.open(f"http://127.0.0.1:{port}/moto-api/"):
                return True

        try:
            wait_for("moto", is_up, pause=0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def aws_error(code, status=400):
    return status, f"<ErrorResponse><Error><Code>{code}</Code><Message>as wished</Message></Error></ErrorResponse>".encode()


class Aws(Cloud, contextlib.ExitStack):
    """kubestow reaches moto through a front, which notes each request and lets `meddle(fields, forward)` answer it."""

    name = "aws"
    flags = ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/test"]

    def __init__(self, plane, moto_url):
        Cloud.__init__(self, plane)
        contextlib.ExitStack.__init__(self)
        self.moto_url, self.requests = moto_url, []
        self.meddle = lambda fields, forward: forward()
        LOOPBACK.open(urllib.request.Request(f"{moto_url}/moto-api/reset", method="POST")).close()
        self.ec2, self.scaling = self.client("ec2"), self.client("autoscaling")
        self.vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.image = self.ec2.register_image(Name="node")["ImageId"]
        self.subnets = {}
        self.url = f"http://127.0.0.1:{self.enter_context(Mock(self._answer)).port}"
        self.environment = {**KEYS, "AWS_REGION": REGION, "AWS_ENDPOINT_URL": self.url}

    def client(self, service):
        return self.enter_context(contextlib.closing(boto3.client(
            service, REGION, endpoint_url=self.moto_url, aws_access_key_id="test", aws_secret_access_key="test")))

    def _answer(self, request, body):
        def forward():
            headers = {name: value for name, value in request.headers.items() if name not in ("Host", "Accept-Encoding")}
            try:
                with LOOPBACK.open(urllib.request.Request(self.moto_url + request.path, body or None, headers)) as reply:
                    return reply.status, reply.read()
            except urllib.error.HTTPError as error:
                with error:
                    return error.code, error.read()

        fields = dict(urllib.parse.parse_qsl(body.decode()))
        self.requests.append({"method": request.command, "path": request.path, "headers": dict(request.headers), "body": body,
                              "fields": fields})
        return self.meddle(fields, forward)

    def subnet(self, letter, bits=24):
        if letter not in self.subnets:
            self.subnets[letter] = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock=f"10.0.{ord(letter)}.0/{bits}",
                                                          AvailabilityZone=zone(letter))["Subnet"]["SubnetId"]
        return self.subnets[letter]

    def launch_template(self, instance_type):
        name = f"template-{next(numbers)}"
        self.ec2.create_launch_template(LaunchTemplateName=name,
                                        LaunchTemplateData={"ImageId": self.image, "InstanceType": instance_type})
        return {"LaunchTemplateName": name, "Version": "$Latest"}

    def add_group(self, name, letters, size=0, least=0, most=200, instance_type="m5.2xlarge", tags=None, cluster="test",
                  **launch):
        tags = {"k8s.io/cluster-autoscaler/enabled": "true", f"k8s.io/cluster-autoscaler/{cluster}": "owned", **(tags or {})}
        self.scaling.create_auto_scaling_group(
            AutoScalingGroupName=name, MinSize=least, MaxSize=most, DesiredCapacity=size,
            VPCZoneIdentifier=",".join(map(self.subnet, letters)),
            Tags=[{"Key": key, "Value": value} for key, value in tags.items()],
            **(launch or {"LaunchTemplate": self.launch_template(instance_type)}))

    def groups(self):
        return self.scaling.describe_auto_scaling_groups(MaxRecords=100)["AutoScalingGroups"]

    def instances(self):
        return {each["InstanceId"]: (group["AutoScalingGroupName"], each["AvailabilityZone"],
                                     f"aws:///{each['AvailabilityZone']}/{each['InstanceId']}",
                                     f"10.0.{ord(each['AvailabilityZone'][-1])}.4")
                for group in self.groups() for each in group["Instances"]}

    def desired(self):
        return {group["AutoScalingGroupName"]: group["DesiredCapacity"] for group in self.groups()}

    def running_instances(self):
        found = self.ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
        return sum(len(each["Instances"]) for each in found["Reservations"])
