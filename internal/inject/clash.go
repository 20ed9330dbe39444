package inject

import (
	"fmt"
	"path"
	"slices"

	"github.com/krispr/krispr/internal/core"
	"github.com/krispr/krispr/internal/podspec"
	"github.com/krispr/krispr/internal/tree"
)

// clash names what the pod has that the parts cannot stand beside, or returns "".
func (p *parts) clash(run *core.Run, pod *tree.Node) string {
	name, ports := nameOf(p.container), p.container.Get("ports").All()
	for _, other := range podspec.Containers(pod) {
		if nameOf(other) == name {
			return fmt.Sprintf("the pod already has a container named %q", name)
		}
		for _, port := range ports {
			if clash := portClash(port.Value, other); clash != "" {
				return fmt.Sprintf("the container %q already has %s", nameOf(other), clash)
			}
		}
	}
	for _, volume := range p.volumes.All() {
		other := find(pod.Dig("spec", "volumes"), volume.Value, sameName)
		if other != nil && !podspec.SameVolume(other, volume.Value) || slices.Contains(run.Claims, nameOf(volume.Value)) {
			return fmt.Sprintf("the pod already has a volume named %q, with another source", nameOf(volume.Value))
		}
	}
	if p.mounts == nil {
		return ""
	}
	isOwners := ownersContainers(run)
	for _, item := range pod.Dig("spec", "containers").All() {
		for _, mount := range p.mounts.Entries {
			if isOwners(item.Value) && mountClashes(mount.Value, item.Value) {
				return fmt.Sprintf("the container %q already uses the mount path %s", nameOf(item.Value), mount.Value.Get("mountPath").Str())
			}
		}
	}
	return ""
}

// portClash also refuses what the API server takes: with a port's name used twice, a sidecar would get the Service's traffic.
func portClash(port, container *tree.Node) string {
	for _, item := range container.Get("ports").All() {
		other := item.Value
		if nameOf(port) != "" && sameName(port, other) {
			return fmt.Sprintf("a port named %q", nameOf(port))
		}
		for _, field := range [...]string{"containerPort", "hostPort"} {
			number := port.Get(field).Str()
			if number != "" && number != "0" && number == other.Get(field).Str() && podspec.Protocol(port) == podspec.Protocol(other) {
				return "the " + field + " " + number
			}
		}
	}
	return ""
}

// mountClashes reports whether the path is taken. If the owner mounts the same thing there, that mount serves.
func mountClashes(mount, container *tree.Node) bool {
	if other := find(container.Get("volumeMounts"), mount, sameMountPath); other != nil {
		return !sameName(other, mount) || other.Get("subPath").Str() != mount.Get("subPath").Str()
	}
	return container.Get("volumeDevices").Find("devicePath", mount.Get("mountPath").Str()) != nil
}

func sameMountPath(a, b *tree.Node) bool {
	return path.Clean(a.Get("mountPath").Str()) == path.Clean(b.Get("mountPath").Str())
}
